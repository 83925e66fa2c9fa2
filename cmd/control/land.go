package main

import (
	"context"

	"fleetkit/lib/cli"
	"fleetkit/lib/confine"
	"fleetkit/lib/land"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/lane/transfer"
	"fleetkit/lib/pipeline"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type landing struct {
	cli.Selection
	Into   string     `help:"The branch to land in (default: the one that the run started from)." placeholder:"BRANCH"`
	Rework bool       `help:"Give work that conflicts, or fails a check once merged, back to its worker, audit the result, and land that."`
	Style  task.Style `help:"merge, or squash for one commit a task (default: as .fleet.json says, or else merge)." placeholder:"STYLE"`
	publishing
	DryRun bool `help:"Say what would land and what would conflict. Run no check, and change nothing."`
	terminal.Form
}

// publishing is the flags that override the project file for any commit that a queue makes.
type publishing struct {
	Signoff *bool `negatable:"" help:"Add your Signed-off-by, or do not (default: as .fleet.json says)."`
	Push    *bool `negatable:"" help:"Build on the branch's upstream and push there, or do not (default: as .fleet.json says)."`
}

func (*landing) Help() string {
	return `Work lands in batches, and the branch moves only to a tree on which the checks have passed.

Examples:

  audit-run fix-login | control land
  control land --verdict approved --no-landed --rework
  control land --standing approved --dry-run`
}

func (c *landing) Run(ctx context.Context, app *cli.App) error {
	defer confine.Adopt(app.Home, task.SomeRun)()
	app.Releases()
	if c.Style != "" || c.Signoff != nil || c.Push != nil {
		app.Overrules("override the project file for")
	}
	if c.Into != "" {
		app.Overrules("choose the branch for")
	}
	driver := pipeline.Driver{Queue: app.Queue(), Lanes: app.Lanes(), Notice: app.Notice}
	tasks := app.SelectHere(ctx, c.Selection, isMapped)
	if c.DryRun {
		driver.Rehearse(ctx, tasks, c.options, app.Result)
	} else {
		driver.Land(ctx, tasks, c.options, app.Result)
	}
	return nil
}

func isMapped(p *remote.Pointer) bool { return p.Mapping != nil }

func (c *landing) options(t *task.Task) land.Options {
	options := land.Options{Into: c.Into, Style: c.Style, Signoff: c.Signoff, Push: c.Push}
	if c.Rework {
		options.Rework = land.OnceMore(t)
	}
	return options
}

type revert struct {
	IDs []string `arg:"" name:"id" help:"Task ids, in the order in which they are to be undone."`
	publishing
	terminal.Form
}

func (*revert) Help() string {
	return `Each gets a commit that undoes it, which goes through the landing queue and its checks.

Examples:

  control revert fix-login
  control revert use-cache add-cache`
}

func (c *revert) Run(ctx context.Context, app *cli.App) error {
	defer confine.Adopt(app.Home, task.SomeRun)()
	app.Overrules("revert")
	driver := pipeline.Driver{Queue: app.Queue(), Lanes: app.Lanes(), Notice: app.Notice}
	tasks := app.SelectHere(ctx, cli.Selection{IDs: c.IDs}, isMapped)
	driver.Revert(ctx, tasks, land.Options{Signoff: c.Signoff, Push: c.Push}, app.Result)
	return nil
}

type remove struct {
	cli.Selection
	Force bool `help:"Stop the run if it is live, and discard uncommitted and unlanded work."`
	terminal.Form
}

func (*remove) Help() string {
	return `Work that was squash-merged counts as landed. A landed id is remembered, so that a rerun does not repeat it.

Examples:

  control rm --landed
  control rm --force fix-login`
}

func (c *remove) Run(ctx context.Context, app *cli.App) error {
	if c.Force {
		app.Overrules("force the removal of")
	}
	app.SelectsEscalated()
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) {
		if t.Run == nil {
			return nil, dismiss(app, t, "dismissed")
		}
		return land.Remove(ctx, app.Queue(), t.ID, c.Force, app.Notice)
	})
	return nil
}

type fetch struct {
	cli.Selection
	terminal.Form
}

func (*fetch) Help() string {
	return `The branch fleet/ID appears in the repository that the lane's "repos" maps. A run of this home is passed on as it is.

Examples:

  control fetch fix-login && git diff main...fleet/fix-login
  control fetch --state finished`
}

func (c *fetch) Run(ctx context.Context, app *cli.App) error {
	for t := range app.SelectHere(ctx, c.Selection, cli.Always) {
		p, err := remote.Find(app.Home, t.ID)
		if p != nil {
			err = transfer.Fetch(ctx, app.Lanes(), p, t)
		}
		app.Emit(t, err)
	}
	return nil
}
