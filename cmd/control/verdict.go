package main

import (
	"bytes"
	"cmp"
	"context"

	"fleetkit/lib/audit"
	"fleetkit/lib/cli"
	"fleetkit/lib/jsonx"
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
	// The file is on the host that forwarded the command, which sends its terms on stdin.
	if app.Forwarded() {
		c.File = "-"
	}
	with, err := c.terms(app)
	if err != nil {
		return err
	}
	// A Spec holds nothing that cannot be encoded.
	text, _ := jsonx.Marshal(with)
	if away, err := app.Follow(ctx, c.ID, bytes.NewReader(text)); away {
		return err
	}
	t, err := audit.Amend(app.Queue(), c.ID, with)
	if err == nil {
		app.Emit(t, nil)
	}
	return err
}

// terms returns the flags, and from the file whatever they leave out.
func (c *amend) terms(app *cli.App) (task.Spec, error) {
	with, err := c.Spec()
	if err != nil || c.File == "" {
		return with, err
	}
	file, err := app.ReadTask(c.File)
	if err != nil {
		return with, err
	}
	with.Brief = cmp.Or(with.Brief, file.Brief)
	if with.DoneWhen == nil {
		with.DoneWhen = file.DoneWhen
	}
	if with.Protect == nil {
		with.Protect = file.Protect
	}
	// The file needs no brief, but is validated so that a misspelt key is refused.
	file.Brief = "unchanged"
	return with, file.Validate()
}

type approve struct {
	ID     string `arg:"" help:"The task's id."`
	Reason string `required:"" help:"Why, for the record." placeholder:"TEXT"`
}

func (*approve) Help() string {
	return `The approval is recorded as a person's. A new commit or an amendment voids it like any other.

Examples:

  control approve fix-login --reason "That test was obsolete" | control land`
}

func (c *approve) Run(ctx context.Context, app *cli.App) error {
	each(ctx, app, cli.Selection{IDs: []string{c.ID}}, func(t *task.Task) (*task.Task, error) { return audit.Approve(app.Queue(), t.ID, c.Reason) })
	return nil
}
