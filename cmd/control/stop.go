package main

import (
	"context"
	"sync"

	"fleetkit/lib/cli"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type stop struct {
	cli.Selection
	terminal.Form
}

func (*stop) Help() string {
	return `Examples:

  control stop fix-login
  control stop --state queued,working`
}

func (c *stop) Run(ctx context.Context, app *cli.App) error {
	// The queued ones go first, or each stop would start the next. The live ones then take
	// their grace period side by side.
	var live []*task.Task
	one := func(t *task.Task) {
		after, err := steer.Stop(ctx, app.Queue(), t.ID)
		app.Result(t, after, err)
	}
	for t := range app.Select(ctx, c.Selection) {
		if t.Run.Supervised {
			live = append(live, t)
		} else {
			one(t)
		}
	}
	var stops sync.WaitGroup
	for _, t := range live {
		stops.Go(func() { one(t) })
	}
	stops.Wait()
	return nil
}

type interrupt struct {
	cli.Selection
	terminal.Form
}

func (*interrupt) Help() string {
	return `An interactive run is then idle, and a headless one stopped. control send continues either.

Examples:

  control interrupt fix-login && control send fix-login "Leave the schema alone"`
}

func (c *interrupt) Run(ctx context.Context, app *cli.App) error {
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) { return steer.Interrupt(ctx, app.Queue(), t.ID) })
	return nil
}
