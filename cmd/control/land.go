package main

import (
	"context"
	"slices"

	"fleetkit/lib/audit"
	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/land"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/lane/transfer"
	"fleetkit/lib/proc"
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
	proc.Adopt()
	var early []*task.Task // they wait for a dependency that may be further down the input
	// tryLand writes a task on and returns true, unless it is too early or ctx has ended.
	tryLand := func(t *task.Task) bool {
		after, err := c.land(ctx, app, t)
		if fault.Is(err, fault.NeedsUnlanded) || ctx.Err() != nil {
			return false
		}
		app.Result(t, after, err)
		return true
	}
	for t := range app.SelectHere(ctx, c.Selection, func(p *remote.Pointer) bool { return p.Mapping != nil }) {
		if !tryLand(t) {
			early = append(early, t)
			continue
		}
		for before := -1; before != len(early); {
			before, early = len(early), slices.DeleteFunc(early, tryLand)
		}
	}
	for _, t := range early {
		if after, err := c.land(ctx, app, t); ctx.Err() == nil {
			app.Result(t, after, err)
		}
	}
	return nil
}

func (c *landing) land(ctx context.Context, app *cli.App, t *task.Task) (*task.Task, error) {
	store, o := app.Store(), land.Options{Into: c.Into}
	if c.Rework {
		o.Rework = land.OnceMore(t)
	}
	put := func() (*task.Task, error) { return land.Land(ctx, store, t.ID, o) }
	judge := func(options audit.Options) (*task.Task, error) { return audit.Run(ctx, store, t.ID, options) }
	if p, _ := remote.Find(app.Home, t.ID); p != nil { // SelectHere has just read it without error
		put = func() (*task.Task, error) { return transfer.Land(ctx, app.Lanes(), p, t, o) }
		judge = func(options audit.Options) (*task.Task, error) {
			return transfer.Audit(ctx, app.Lanes(), p, options.ChecksOnly)
		}
	}
	for {
		after, err := put()
		if err != nil || after.Run.Settled() || after.IsLanded() {
			return after, err
		}
		app.Notice("%s: does not merge, so it has gone back to its worker", t.ID)
		// The new commit is held to the standard of the old: no auditor where there was none.
		options := audit.Options{ChecksOnly: after.Audit.ChecksOnly, CheckTimeout: after.Audit.CheckTimeout.D(), Notice: app.Notice}
		if t, err = judge(options); err != nil {
			return t, err
		}
	}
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
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) { return land.Remove(ctx, app.Store(), t.ID, c.Force) })
	return nil
}
