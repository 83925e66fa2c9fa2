package main

import (
	"cmp"
	"context"

	"fleetkit/lib/audit"
	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

type amend struct {
	ID   string `arg:"" help:"The task's id."`
	File string `arg:"" optional:"" help:"A task, as JSON or Markdown, to take the terms from; - for stdin."`
	cli.Terms
}

func (*amend) Help() string {
	return `What is given replaces what was there: --check and --claim together are the whole new done_when.
The verdict is void, and the next auditor is shown the old terms too.

Examples:

  control amend fix-login --check 'go test ./login' --claim 'No test is retried' | audit-run --rework 1
  control amend fix-login fix-login.md`
}

func (c *amend) Run(ctx context.Context, app *cli.App) error {
	with, err := c.Spec()
	if err != nil {
		return err
	}
	if c.File != "" {
		file, err := cli.ReadTask(c.File)
		if err != nil {
			return err
		}
		if file.Brief == "" { // the file need not repeat it
			stored, err := app.Store().Load(c.ID)
			if err != nil {
				return err
			}
			file.Brief = stored.Brief
		}
		if err := file.Validate(); err != nil {
			return fault.Refuse("bad-task", "%s: %v", c.File, err)
		}
		if with.Brief = cmp.Or(with.Brief, file.Brief); with.DoneWhen == nil {
			with.DoneWhen = file.DoneWhen
		}
		if with.Protect == nil {
			with.Protect = file.Protect
		}
	}
	each(ctx, app, cli.Selection{IDs: []string{c.ID}}, func(t *task.Task) (*task.Task, error) { return audit.Amend(app.Store(), t.ID, with) })
	return nil
}

type approve struct {
	ID     string `arg:"" help:"The task's id."`
	Reason string `required:"" help:"Why, for the record." placeholder:"TEXT"`
}

func (*approve) Help() string {
	return `The approval is recorded as a person's. A new commit or an amendment voids it like any other.

Example:

  control approve fix-login --reason "That test was obsolete" | control land`
}

func (c *approve) Run(ctx context.Context, app *cli.App) error {
	each(ctx, app, cli.Selection{IDs: []string{c.ID}}, func(t *task.Task) (*task.Task, error) { return audit.Approve(app.Store(), t.ID, c.Reason) })
	return nil
}
