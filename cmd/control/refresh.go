package main

import (
	"context"

	"fleetkit/lib/cli"
	"fleetkit/lib/land"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type refresh struct {
	cli.Selection
	Rework bool `help:"Give work that conflicts with the tip to its worker."`
	terminal.Form
}

func (*refresh) Help() string {
	return `The run's own changes are moved, and nothing that the branch has dropped. The verdict is void.

Examples:

  control refresh fix-login | audit-run | control land
  control refresh --rework --no-landed --state finished | control wait`
}

func (c *refresh) Run(ctx context.Context, app *cli.App) error {
	each(ctx, app, c.Selection, func(t *task.Task) (*task.Task, error) {
		o := land.Refreshing{RenewPlan: true}
		if c.Rework {
			o.Rework = land.OnceMore(t)
		}
		return land.Refresh(ctx, app.Queue(), t.ID, o)
	})
	return nil
}
