package main

import (
	"context"

	"fleetkit/lib/cli"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
)

type interrupt struct{ cli.Selection }

func (*interrupt) Help() string {
	return `An interactive run is then idle, and a headless one stopped. control send continues either.

Examples:

  control interrupt fix-login && control send fix-login "Leave the schema alone"`
}

func (c *interrupt) Run(ctx context.Context, app *cli.App) error {
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) { return steer.Interrupt(ctx, app.Queue(), t.ID) })
	return nil
}
