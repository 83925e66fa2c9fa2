package main

import (
	"cmp"
	"context"

	"fleetkit/lib/audit"
	"fleetkit/lib/cli"
	"fleetkit/lib/escalation"
	"fleetkit/lib/fault"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type approve struct {
	ID     string `arg:"" help:"The task's id."`
	Reason string `help:"Why the audit is overruled, for the record." placeholder:"TEXT"`
	escalation.Choice
	terminal.Form
}

func (*approve) Help() string {
	return `A run's approval needs --reason. It is recorded as a person's, or as that of the agent that spawned the run.
No other agent may give one. A new commit or an amendment voids it like any other.

An escalated task is started as spawn was asked to start it: by the rule that was found for it, or else by the default.

Examples:

  control approve fix-login --reason "That test was obsolete" | control land
  control approve drop-table --rule 2`
}

func (c *approve) Run(ctx context.Context, app *cli.App) error {
	app.SelectsEscalated()
	each(ctx, app, cli.Selection{IDs: []string{c.ID}}, func(t *task.Task) (*task.Task, error) {
		switch {
		case t.Run == nil:
			return c.start(ctx, app)
		case c.Choice != escalation.Choice{}:
			return nil, fault.Refuse(fault.Usage, "has a run, so --rule and --default do not apply; control relaunch changes its model")
		}
		return audit.Approve(app.Queue(), t.ID, c.Reason, app.Caller())
	})
	return nil
}

func (c *approve) start(ctx context.Context, app *cli.App) (*task.Task, error) {
	if err := app.Caller().Permit("approve an escalated task", nil); err != nil {
		return nil, err
	}
	e, err := escalation.Find(app.Home, c.ID)
	if e == nil {
		return nil, cmp.Or(err, fault.TryLater(fault.Busy, "has just been started or dismissed; see control status"))
	}
	return e.Approve(ctx, app.Home, c.Choice)
}

// dismiss forgets an escalated task.
func dismiss(app *cli.App, t *task.Task, reason string) error {
	if err := app.Caller().Permit("dismiss an escalated task", nil); err != nil {
		return err
	}
	return escalation.Dismiss(app.Home, t.ID, reason)
}

type reject struct {
	cli.Selection
	Reason string `required:"" help:"Why, for the record, and with --rework for the worker." placeholder:"TEXT"`
	Rework bool   `help:"Give the reason to the worker. The next auditor must find it met."`
	terminal.Form
}

func (*reject) Help() string {
	return `The work is neither audited nor landed until it changes, or control approve takes the rejection back.
An escalated task is dismissed.

Examples:

  control reject fix-login --reason "We are dropping this feature"
  control reject fix-login --rework --reason "Use the existing retry helper" | audit-run | control land`
}

func (c *reject) Run(ctx context.Context, app *cli.App) error {
	objection := steer.Objection{Reason: c.Reason, By: app.Caller(), Rework: c.Rework}
	if err := objection.Check(); err != nil {
		return err
	}
	if c.Rework {
		app.WarnOfSandbox()
	}
	app.Overrules("reject")
	app.SelectsEscalated()
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) {
		switch {
		case t.Run != nil:
			return steer.Reject(app.Queue(), t.ID, objection)
		case c.Rework:
			return nil, fault.Refuse(fault.Usage, "is escalated, so it has no work to rework; leave out --rework to dismiss it")
		}
		return nil, dismiss(app, t, c.Reason)
	})
	return nil
}
