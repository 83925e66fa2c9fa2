package main

import (
	"context"
	"time"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type wait struct {
	cli.Selection
	Timeout time.Duration `help:"Give up after this long, with exit 75. The runs go on." placeholder:"DURATION"`
}

func (*wait) Help() string {
	return `A run with spawn --finish has ended when that is done too.

Examples:

  spawn tasks.jsonl | control wait --timeout 2h
  control wait --all --jq '.id + " " + .run.state'`
}

func (c *wait) Run(ctx context.Context, app *cli.App) error {
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	var said string
	progress := terminal.NewProgress(app)
	w := runs.Waiter{
		Store: app.Store(),
		Until: func(t *task.Task) bool { return t.Run.Settled() },
		Done: func(t *task.Task, err error) {
			if err == nil {
				err = t.Outcome()
			}
			progress.Done(t, err)
			app.Emit(t, err)
		},
		Tick: func(left map[string]*task.Task, o runs.Outlook) {
			if why := app.Store().Standstill(left, o); why != said {
				if said = why; why != "" {
					app.Notice("%s", why)
				}
			}
		},
	}
	app.Persist(c.Timeout)
	tasks := progress.Follow(ctx, app.Select(ctx, c.Selection))
	left, err := w.Wait(limited, tasks)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		if len(left) > 0 && cli.Interrupted(ctx) {
			app.Notice("%d runs go on; control wait picks them up again, and control stop ID (or --all) ends them", len(left))
		}
		return nil
	}
	// Tasks that arrive after the time is up are passed on too, so that none drops out of the pipe.
	late := func(t *task.Task) {
		if w.Until(t) {
			w.Done(t, nil)
		} else {
			app.Emit(t, fault.TryLater("timeout", "is still %s after %s; it goes on, so wait again", t.Run.Doing(), c.Timeout))
		}
	}
	for _, t := range left {
		late(t)
	}
	for t := range tasks {
		late(t)
	}
	return nil
}
