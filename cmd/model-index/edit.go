package main

import (
	"context"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/routing/edit"
)

// editing is what the commands that change the pair share.
type editing struct {
	DryRun bool `help:"Check and show the change, but do not make it."`
}

func (flags editing) do(app *cli.App, change func(edit.Editor) (edit.Result, error)) error {
	catalogs, err := openCatalogs(app)
	if err != nil {
		return err
	}
	catalogs.ReadOnly = flags.DryRun
	result, err := change(edit.Editor{Home: app.Home, Catalogs: catalogs, DryRun: flags.DryRun})
	if app.ForPerson() && result.Summary != nil {
		result.Changes = nil // The summary says the same, with the reasons.
	}
	switch {
	case err != nil:
		return err
	case !app.ForPerson():
		app.Print(result)
	case result.Generation == result.Previous:
		printChanges(app, "nothing to change", nil)
	case flags.DryRun:
		printChanges(app, "would make generation "+result.Generation, result.Changes)
	default:
		printChanges(app, "generation "+result.Generation, result.Changes)
	}
	for _, line := range result.Summary {
		app.Notice("%s", line)
	}
	if len(result.Stale) > 0 {
		app.Notice("still on the old id: %s; move them with: control relaunch --stale", strings.Join(result.Stale, ", "))
	}
	return nil
}

type initCmd struct{ editing }

func (c *initCmd) Run(ctx context.Context, app *cli.App) error {
	return c.do(app, func(e edit.Editor) (edit.Result, error) { return e.Init(ctx) })
}

type setCmd struct {
	Role      string `arg:""`
	Harness   string `arg:""`
	ID        string `arg:""`
	StandIn   bool   `help:"Set the role's stand-in, not its model."`
	RetireOld bool   `help:"Retire the id that is replaced."`
	editing
}

func (c *setCmd) Run(ctx context.Context, app *cli.App) error {
	return c.do(app, func(e edit.Editor) (edit.Result, error) {
		return e.Set(ctx, edit.Slot{Role: c.Role, Harness: c.Harness, StandIn: c.StandIn}, c.ID, c.RetireOld)
	})
}

type unsetCmd struct {
	Role    string `arg:""`
	Harness string `arg:"" optional:"" help:"Remove only this harness's entry."`
	StandIn bool   `help:"Remove only the entry's stand-in."`
	editing
}

func (c *unsetCmd) Run(ctx context.Context, app *cli.App) error {
	return c.do(app, func(e edit.Editor) (edit.Result, error) {
		return e.Unset(ctx, edit.Slot{Role: c.Role, Harness: c.Harness, StandIn: c.StandIn})
	})
}

type retireCmd struct {
	ID string `arg:""`
	editing
}

func (c *retireCmd) Run(ctx context.Context, app *cli.App) error {
	return c.do(app, func(e edit.Editor) (edit.Result, error) { return e.Retire(ctx, c.ID) })
}

type chainCmd struct {
	Name     string   `arg:"" help:"default, auditor, judge, designer, easy, moderate or difficult."`
	Profiles []string `arg:"" name:"profile" sep:"none" help:"HARNESS[:SELECTOR][@EFFORT], inherit, or a profile's JSON; the primary first."`
	editing
}

func (c *chainCmd) Run(ctx context.Context, app *cli.App) error {
	return c.do(app, func(e edit.Editor) (edit.Result, error) { return e.Chain(ctx, c.Name, c.Profiles) })
}

type rollbackCmd struct {
	Generation string `arg:"" optional:"" help:"Its id, or the start of it (default: the one before today's)."`
	editing
}

func (c *rollbackCmd) Run(ctx context.Context, app *cli.App) error {
	return c.do(app, func(e edit.Editor) (edit.Result, error) { return e.Rollback(ctx, c.Generation) })
}
