package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/cli"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type amend struct {
	ID   string `arg:"" help:"The task's id."`
	File string `arg:"" optional:"" help:"A task, as JSON or Markdown, to take the fields from; - for stdin."`
	cli.Terms
	Reword int `help:"Replace only the Nth statement of the contract, by the one --claim." placeholder:"N"`
	terminal.Form
}

func (*amend) Help() string {
	return `What is given replaces what was there: --check and --claim together are the whole new done_when.
A file may also give setup, copy, use, budget and other fields. New terms or a new setup void the
verdict, and the next auditor is shown the old terms too. Nothing is restarted: see spawn --update.

Examples:

  control amend fix-login --check 'go test ./login' --claim 'No test is retried' | audit-run --rework 1
  control amend fix-login --reword 2 --claim 'A failed login is logged' | audit-run
  control amend fix-login fix-login.md
  echo '{"budget": {"usd": 5}}' | control amend fix-login - | spawn --retry`
}

func (c *amend) Run(ctx context.Context, app *cli.App) error {
	// The file is on the host that forwarded the command, which sends its fields on stdin.
	if app.Forwarded() {
		c.File = "-"
	}
	with, err := c.fields(app)
	if err != nil {
		return err
	}
	text, err := jsonx.Marshal(with)
	if err != nil {
		return err
	}
	if away, err := app.Follow(ctx, c.ID, bytes.NewReader(text)); away {
		return err
	}
	if c.Reword != 0 {
		if err := c.reword(app, with); err != nil {
			return err
		}
	}
	router, err := dispatch.New(app.Home, dispatch.Options{Notice: app.Notice})
	if err != nil {
		return err
	}
	editor := steer.Editor{Store: app.Queue(), Router: router, Copies: new(checkout.CopyCheck), Notice: app.Notice, Caller: app.Caller()}
	t, err := editor.Amend(ctx, c.ID, with)
	if err == nil {
		app.Emit(t, nil)
	}
	return err
}

// fields returns the file's fields, with the flags in place of those that they give.
func (c *amend) fields(app *cli.App) (*task.Task, error) {
	flags, err := c.Spec()
	if err != nil {
		return nil, err
	}
	with, err := task.New(flags)
	if err == nil && c.File != "" {
		with, err = c.fillIn(app, with)
	}
	if err == nil && !slices.ContainsFunc(task.Keys(), with.Has) {
		err = fault.Refuse(fault.Usage, "there is nothing to amend; give --brief, --check, --claim, --protect or a task file")
	}
	return with, err
}

func (c *amend) fillIn(app *cli.App, flags *task.Task) (*task.Task, error) {
	file, err := app.ReadTask(c.File)
	if err != nil {
		return nil, err
	}
	if !app.Forwarded() {
		for _, notice := range file.Notices() {
			app.Notice("%s: %s", c.ID, notice)
		}
	}
	with := file.Submitted()
	for _, key := range task.Keys() {
		if flags.Has(key) {
			err = errors.Join(err, with.Set(key, flags.Field(key)))
		}
	}

	// The file needs no brief, but is validated so that a misspelt key is refused.
	file.Brief = "unchanged"
	return with, cmp.Or(err, file.Validate())
}

// reword turns the one claim that was given into the whole stored contract, with that claim in its place.
func (c *amend) reword(app *cli.App, with *task.Task) error {
	if len(c.Claim) != 1 || len(c.Check) > 0 {
		return fault.Refuse(fault.Usage, "--reword replaces one statement; give it one --claim and no --check")
	}
	stored, err := app.Store().Load(c.ID)
	if err != nil {
		return err
	}
	doneWhen, milestones, err := stored.Reworded(c.Reword, task.ParseClause(c.Claim[0]))
	if err != nil {
		return err
	}
	if milestones != nil {
		err = with.Set("milestones", milestones)
	}
	return errors.Join(err, with.Set("done_when", doneWhen))
}
