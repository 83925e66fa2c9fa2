// Command dispatch-resolve gives each task its chain of models.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"fleetkit/lib/cli"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/task"
)

const help = `Give each task its chain of models, by the rules in config/crew-dispatch.json.

Examples:

	dispatch-resolve tasks.jsonl | spawn | control wait
	dispatch-resolve --explain fix-login.md
	dispatch-resolve --judge claude:role:cheap tasks.jsonl
	echo '{"brief": "Fix the typo"}' | dispatch-resolve --jq '.route.chain[0].model'`

// maxWorkers also bounds the calls to the judge that are made at once.
const maxWorkers = 4

type grammar struct {
	cli.Globals
	dispatch.Options

	Files []string `arg:"" optional:"" name:"file" help:"Tasks, as JSON or Markdown (default: stdin)."`
	Why   bool     `name:"explain" help:"Say on stderr why each rule and candidate was or was not taken."`
}

func main() {
	debug.SetGCPercent(400) // nearly all that a task allocates is garbage at once
	cli.Program{Name: "dispatch-resolve", Help: help, Stage: true, Grammar: &grammar{}}.Main()
}

func (g *grammar) Run(ctx context.Context, app *cli.App) error {
	if g.Notice = app.Notice; g.Why {
		g.Explain = func(format string, args ...any) {
			fmt.Fprintln(os.Stderr, " ", cli.OneLine(fmt.Sprintf(format, args...)))
		}
	}
	router, err := dispatch.New(app.Home, g.Options)
	if err != nil {
		return err
	}
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	if g.Why {
		workers = 1 // or the explanations would interleave
	}
	for t, err := range app.Map(ctx, g.Files, workers, func(t *task.Task) error { return g.route(ctx, router, t) }) {
		if _, err := router.Generation(); err != nil {
			return err // it is the same for every task
		}
		if err != nil || !g.Why || !app.ForPerson() {
			app.Emit(t, err)
		}
	}
	return nil
}

func (g *grammar) route(ctx context.Context, router *dispatch.Router, t *task.Task) error {
	if err := t.Admit(); err != nil {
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
