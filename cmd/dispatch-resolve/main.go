// Command dispatch-resolve gives each task its chain of models.
package main

import (
	"context"
	"fmt"
	"os"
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
	for t := range app.Tasks(ctx, g.Files) {
		if _, err := router.Generation(); err != nil {
			return err // it would be the same for every task
		}
		err := t.Admit()
		if err == nil {
			err = g.route(ctx, router, t)
		}
		if err != nil || !g.Why || !app.ForPerson() {
			app.Emit(t, err)
		}
	}
	return nil
}

func (g *grammar) route(ctx context.Context, router *dispatch.Router, t *task.Task) error {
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
