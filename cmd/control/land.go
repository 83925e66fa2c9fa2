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
)

type landing struct {
	cli.Selection
	Into   string `help:"The branch to land in (default: the one that the run started from)." placeholder:"BRANCH"`
	Rework bool   `help:"Give work that no longer merges back to its worker, audit the result, and land that."`
}

func (*landing) Help() string {
	return `When the base has moved, the checks are run on the merged result first.

Examples:

  audit-run fix-login | control land
  control land --verdict approved --no-landed --rework`
}

func (c *landing) Run(ctx context.Context, app *cli.App) error {
	defer confine.Adopt(app.Home, task.SomeRun)()
	app.Releases()
	if c.Into != "" {
		app.Overrules("choose the branch for")
	}
	driver := pipeline.Driver{Queue: app.Queue(), Lanes: app.Lanes(), Notice: app.Notice}
	tasks := app.SelectHere(ctx, c.Selection, func(p *remote.Pointer) bool { return p.Mapping != nil })
	driver.InOrder(ctx, tasks, c.plan, app.Result)
	return nil
}

func (c *landing) plan(t *task.Task) pipeline.Plan {
	options := land.Options{Into: c.Into}
	if c.Rework {
		options.Rework = land.OnceMore(t)
	}
	return pipeline.Plan{Land: &options}
}

type remove struct {
	cli.Selection
	Force bool `help:"Stop the run if it is live, and discard uncommitted and unlanded work."`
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
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) {
		return land.Remove(ctx, app.Queue(), t.ID, c.Force, app.Notice)
	})
	return nil
}

type fetch struct{ cli.Selection }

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
