package main

import (
	"context"

	"fleetkit/lib/audit"
	"fleetkit/lib/cli"
	"fleetkit/lib/steer"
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

type reject struct {
	cli.Selection
	Reason string `required:"" help:"Why, for the record, and with --rework for the worker." placeholder:"TEXT"`
	Rework bool   `help:"Give the reason to the worker. The next auditor must find it met."`
}

func (*reject) Help() string {
	return `The work is neither audited nor landed until it changes, or control approve takes the rejection back.

Examples:

  control reject fix-login --reason "We are dropping this feature"
  control reject fix-login --rework --reason "Use the existing retry helper" | audit-run | control land`
}

func (c *reject) Run(ctx context.Context, app *cli.App) error {
	objection := steer.Objection{Reason: c.Reason, By: app.Caller(), Rework: c.Rework}
	if err := objection.Check(); err != nil {
		return err
	}
	app.Overrules("reject")
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) { return steer.Reject(app.Queue(), t.ID, objection) })
	return nil
}
