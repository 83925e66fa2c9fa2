// Command dispatch-resolve gives each task its chain of models.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"runtime/debug"

	"fleetkit/lib/cli"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/plan"
	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
	"fleetkit/lib/task/markdown"
	"fleetkit/lib/view/terminal"
)

const help = `Give each task its chain of models, by the rules in config/crew-dispatch.json.

Examples:

	dispatch-resolve tasks.jsonl | spawn | control wait
	dispatch-resolve --explain fix-login.md
	dispatch-resolve --plan plan.json --handoff feature | spawn --finish land
	dispatch-resolve --judge claude:role:cheap tasks.jsonl
	echo '{"brief": "Fix the typo"}' | dispatch-resolve --jq '.route.chain[0].model'`

// maxWorkers also bounds the calls to the judge that are made at once.
const maxWorkers = 4

type grammar struct {
	cli.Globals
	dispatch.Options
	terminal.Form

	Files []string `arg:"" optional:"" name:"file" help:"Tasks, as JSON or Markdown (default: stdin)."`
	Why   bool     `name:"explain" help:"Say on stderr why each rule and candidate was or was not taken."`

	Plan     string     `help:"Read the tasks from a plan file." placeholder:"FILE"`
	Handoff  plan.Level `help:"The part of the plan that is one run: off, goal, phase, sprint, feature, task (default) or subtask." placeholder:"LEVEL"`
	Validate bool       `help:"Check and print the tasks, but do not route them."`

	PlanPrompt bool `help:"Print the prompt that asks an agent for a plan file."`
}

func main() {
	debug.SetGCPercent(400) // Nearly all that a task allocates is garbage at once.
	cli.Program{Name: "dispatch-resolve", Help: help, Stage: true, Markdown: markdown.Read, Grammar: &grammar{}}.Main()
}

func (g *grammar) Run(ctx context.Context, app *cli.App) error {
	if g.PlanPrompt {
		app.NotAStage()
		_, err := io.WriteString(app, prompt.Planner)
		return err
	}
	if err := app.PermitApproval(g.Approve); err != nil {
		return err
	}
	app.KeepsRouted()
	g.Notice = app.Notice
	if g.Why {
		g.Explain = func(format string, args ...any) {
			fmt.Fprintln(os.Stderr, " ", cli.OneLine(fmt.Sprintf(format, args...)))
		}
	}
	input, err := g.input(app)
	if err != nil {
		return err
	}
	if g.Validate {
		for t, err := range app.Map(ctx, input, 1, g.admit) {
			app.Emit(t, err)
		}
		return nil
	}
	router, err := dispatch.New(app.Home, g.Options)
	if err != nil {
		return err
	}
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	if g.Why {
		workers = 1 // Otherwise the explanations would interleave.
	}
	for t, err := range app.Map(ctx, input, workers, func(t *task.Task) error { return g.route(ctx, router, t) }) {
		if _, err := router.Generation(); err != nil {
			return err // A broken pair is the same for every task, so it is reported once.
		}
		if err != nil || !g.Why || !app.ForPerson() {
			app.Emit(t, err)
		}
	}
	return nil
}

func (g *grammar) input(app *cli.App) (iter.Seq2[*task.Task, error], error) {
	switch {
	case g.Plan == "" && g.Handoff == "":
		return app.Read(g.Files), nil
	case g.Plan == "" || len(g.Files) > 0:
		return nil, fault.Refuse(fault.Usage, "--handoff goes with --plan, which takes the place of files; name the plan with --plan alone")
	}
	p, err := plan.Read(g.Plan)
	if err != nil {
		return nil, err
	}
	handoff := cmp.Or(g.Handoff, plan.Task)
	cut, err := p.Cut(handoff)
	if err == nil && g.Why {
		fmt.Fprintf(os.Stderr, "--handoff %s makes %d runs\n", handoff, len(cut.Tasks))
		for _, cost := range cut.Costs {
			g.Explain("%s", cost)
		}
	}
	return func(yield func(*task.Task, error) bool) {
		for _, t := range cut.Tasks {
			if !yield(t, nil) {
				return
			}
		}
	}, err
}

// admit checks a task. A ladder that cannot be taken refuses nothing, but changes how the task is routed.
func (g *grammar) admit(t *task.Task) error {
	if err := t.Admit(); err != nil {
		return err
	}
	if notice := t.LadderNotice(); notice != "" {
		g.Notice("%s: %s", t.ID, notice)
	}
	return nil
}

func (g *grammar) route(ctx context.Context, router *dispatch.Router, t *task.Task) error {
	if err := g.admit(t); err != nil {
		return err
	}
	if !g.Why {
		return router.Route(ctx, t)
	}
	fmt.Fprintln(os.Stderr, t.ID)
	err := router.Route(ctx, t)
	if t.Route != nil {
		g.Explain("%s: %s", t.Route.Status, t.Route.Reason)
	}
	return err
}
