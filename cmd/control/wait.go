package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type wait struct {
	cli.Selection
	terminal.Audience
	For     []task.State  `help:"Wait for one of these states instead, and count it as success." placeholder:"STATE"`
	Any     bool          `help:"Emit only the first run to end, and return. The others go on."`
	Timeout time.Duration `help:"Give up after this long, with exit 75. The runs go on." placeholder:"DURATION"`
	terminal.Form
}

func (*wait) Help() string {
	return `An interactive run is emitted when its turn ends, with the work committed. A run with spawn --finish has ended when that is done too.

Examples:

  spawn tasks.jsonl | control wait --timeout 2h
  control wait --any --short fix-login add-cache
  control wait --for blocked,finished fix-login
  control wait --all --jq '.id + " " + .run.state'`
}

func (c *wait) Run(ctx context.Context, app *cli.App) error {
	if !c.Any {
		return c.wait(ctx, app)
	}
	err := c.wait(app.UntilFirst(ctx), app)
	if c.Piped() && !cli.IsTerminal(os.Stdin) {
		cli.DrainInput(ctx)
	}
	return err
}

func (c *wait) wait(ctx context.Context, app *cli.App) error {
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	var said string
	progress := c.Progress(app)
	w := queue.Waiter{
		Queue: app.Queue(),
		Until: c.over,
		Done: func(t *task.Task, err error) {
			if err == nil {
				err = c.outcome(t)
			}
			// Storing the loss meets what the supervisor could not report, such as a full disk.
			if fault.Is(err, fault.Lost) {
				if _, cause := app.Queue().Advance(); cause != nil {
					app.Report(cause)
				}
			}
			progress.Done(t, err)
			app.Emit(t, err)
		},
		Tick: func(left map[string]*task.Task, o queue.Outlook) {
			app.MindReader()
			if why := app.Queue().Standstill(left, o); why != said {
				said = why
				if why != "" {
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
			app.Notice("the runs go on; control wait picks them up again, and control stop ID (or --all) ends them")
		}
		return nil
	}
	// Tasks that arrive after the time is up are passed on too, so that none drops out of the pipe.
	late := func(t *task.Task) {
		if w.Until(t) {
			w.Done(t, nil)
		} else {
			app.Emit(t, fault.TryLater(fault.Timeout, "is still %s after %s; it goes on, so wait again", t.Run.Doing(), c.Timeout))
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

// over reports whether the wait for a run is. One that has ended will reach no other state by itself.
func (c *wait) over(t *task.Task) bool {
	if c.For == nil {
		return t.Run.Settled()
	}
	ended := t.Run.Settled() && t.Run.State.Ended()
	return ended || slices.Contains(c.For, t.Run.State)
}

func (c *wait) outcome(t *task.Task) error {
	switch {
	case c.For == nil:
		return t.Outcome()
	case slices.Contains(c.For, t.Run.State):
		return nil
	}
	return cmp.Or(t.Outcome(), fault.Fail(fault.Ended, "has %s, so it will not become %s; add that state to --for", t.Run.State, c.For[0]))
}
