package main

import (
	"slices"

	"fleetkit/lib/cli"
	"fleetkit/lib/task"
)

type queue struct {
	List   queueList   `cmd:"" default:"1" help:"List the runs that wait to start, in order."`
	Next   queueNext   `cmd:"" help:"Move runs to the head of the queue."`
	Pause  queuePause  `cmd:"" help:"Start nothing more. Live runs go on."`
	Resume queueResume `cmd:"" help:"Start queued runs again."`
}

func (*queue) Help() string {
	return `Examples:

  control queue --jq .id
  control queue next fix-login`
}

type queueList struct{}

func (queueList) Run(app *cli.App) error {
	waiting, paused, err := app.Store().Queue()
	if paused != "" {
		app.Notice("the queue is paused: %s", paused)
	}
	for _, t := range waiting {
		app.Print(t)
	}
	return err
}

type queueNext struct {
	IDs []string `arg:"" name:"id" help:"Task ids, in the order in which they should start."`
}

func (c *queueNext) Run(app *cli.App) error {
	for _, id := range slices.Backward(c.IDs) {
		t, err := app.Store().Promote(id)
		if t == nil {
			return err
		}
		app.Emit(t, err)
	}
	_, err := app.Store().Advance()
	return err
}

type queuePause struct{}

func (queuePause) Run(app *cli.App) error { return app.Store().Pause(true) }

type queueResume struct{}

func (queueResume) Run(app *cli.App) error {
	if err := app.Store().Pause(false); err != nil {
		return err
	}
	return advance(app)
}

type resume struct{}

func (resume) Help() string {
	return `It emits the runs that it restarts. Their leftover processes are ended first.

Examples:

  control resume | control wait`
}

func (resume) Run(app *cli.App) error {
	store := app.Store()
	for t, err := range store.All() {
		switch {
		case err != nil:
			app.Abort(err)
		case t.Run.State == task.Lost:
			after, err := store.Change(t.ID, func(t *task.Task) error {
				if t.Run.State == task.Lost {
					t.Run.Family.Sweep() // now, since its turn in the queue may be far off
					t.Run.Requeue()
				}
				return nil
			})
			app.Result(t, after, err)
		}
	}
	return advance(app)
}

func advance(app *cli.App) error {
	outlook, err := app.Store().Advance()
	if outlook.Paused != "" {
		app.Notice("the queue is paused: %s", outlook.Paused)
	}
	return err
}
