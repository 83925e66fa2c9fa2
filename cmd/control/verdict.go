package main

import (
	"context"

	"fleetkit/lib/audit"
	"fleetkit/lib/cli"
	"fleetkit/lib/task"
)

type approve struct {
	ID     string `arg:"" help:"The task's id."`
	Reason string `required:"" help:"Why, for the record." placeholder:"TEXT"`
}

func (*approve) Help() string {
	return `The approval is recorded as a person's, or as that of the agent that spawned the run. No other
agent may give one. A new commit or an amendment voids it like any other.

Examples:

  control approve fix-login --reason "That test was obsolete" | control land`
}

func (c *approve) Run(ctx context.Context, app *cli.App) error {
	each(ctx, app, cli.Selection{IDs: []string{c.ID}}, func(t *task.Task) (*task.Task, error) {
		return audit.Approve(app.Queue(), t.ID, c.Reason, app.Caller())
	})
	return nil
}
