package main

import (
	"context"
	"fmt"

	"fleetkit/lib/cli"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

type logs struct {
	cli.Selection
	JSON   bool `help:"Print the events as JSON lines."`
	Follow bool `short:"f" help:"Keep printing until the run ends."`
}

func (*logs) Help() string {
	return `Examples:

  control logs -f fix-login
  control logs fix-login --jq 'select(.type == "tool_start").tool.input'`
}

func (c *logs) Run(ctx context.Context, app *cli.App, flags *cli.Globals) error {
	app.NotAStage()
	for t := range app.Select(ctx, c.Selection) {
		show := func(e runs.Logged) error {
			if c.JSON || flags.JQ != "" {
				app.Print(e)
			} else if text := e.Readable(); text != "" {
				fmt.Fprintln(app, cli.Plain(text))
			}
			return context.Cause(ctx)
		}
		if len(c.IDs) != 1 && !c.JSON && flags.JQ == "" {
			fmt.Fprintf(app, "==> %s <==\n", t.ID)
		}
		over := func(t *task.Task) bool {
			app.MindReader()
			return !c.Follow || t.Run.Settled()
		}
		if err := app.Store().Follow(ctx, t.ID, over, show); err != nil {
			return err
		}
	}
	return nil
}
