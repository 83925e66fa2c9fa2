package main

import (
	"cmp"
	"context"
	"strings"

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
The tasks that need it start with it.

Examples:

  control approve fix-login --reason "That test was obsolete" | control land
  control approve drop-table --rule 2`
}

func (c *approve) Run(ctx context.Context, app *cli.App) error {
	app.SelectsEscalated()
	for t := range app.Select(ctx, cli.Selection{IDs: []string{c.ID}}) {
		switch {
		case t.Run == nil:
			c.start(ctx, app, t)
		case c.Choice != escalation.Choice{}:
			app.Emit(t, fault.Refuse(fault.Usage, "has a run, so --rule and --default do not apply; control relaunch changes its model"))
		default:
			after, err := audit.Approve(app.Queue(), t.ID, c.Reason, app.Caller())
			app.Result(t, after, err)
		}
	}
	return nil
}

// start starts an escalated task and those that need it, and writes what becomes of each.
func (c *approve) start(ctx context.Context, app *cli.App, t *task.Task) {
	if err := app.Caller().Permit("approve an escalated task", nil); err != nil {
		app.Emit(t, err)
		return
	}
	e, err := escalation.Find(app.Home, t.ID)
	if e == nil {
		app.Emit(t, cmp.Or(err, fault.TryLater(fault.Busy, "has just been started or dismissed; see control status")))
		return
	}
	if c.Reason != "" {
		app.Notice("%s: --reason is not recorded, since no audit is overruled", t.ID)
	}
	spawned, err := e.Approve(ctx, c.Choice)
	for _, t := range spawned {
		app.Emit(t, nil)
	}
	if err != nil {
		app.Abort(err)
	}
}

// dismiss forgets an escalated task, and those that need it.
func dismiss(app *cli.App, t *task.Task, reason string) error {
	if err := app.Caller().Permit("dismiss an escalated task", nil); err != nil {
		return err
	}
	dependents, err := escalation.Dismiss(app.Home, t.ID, reason)
	if len(dependents) > 0 {
		app.Notice("%s: the tasks that need it are dismissed too: %s", t.ID, strings.Join(dependents, ", "))
	}
	return err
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
