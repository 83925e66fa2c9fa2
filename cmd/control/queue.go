package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"fleetkit/lib/cli"
	"fleetkit/lib/land"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type queueVerbs struct {
	List     queueList     `cmd:"" default:"1" help:"List the runs that wait to start, in order."`
	Landings queueLandings `cmd:"" help:"List the runs that wait to land, in order."`
	Next     queueNext     `cmd:"" help:"Move runs to the head of the queue."`
	Pause    queuePause    `cmd:"" help:"Start nothing more. Live runs go on."`
	Resume   queueResume   `cmd:"" help:"Start queued runs again."`
}

func (*queueVerbs) Help() string {
	return `Examples:

  control queue --jq .id
  control queue landings
  control queue next fix-login`
}

type queueList struct{ terminal.Form }

func (queueList) Run(app *cli.App) error {
	waiting, paused, err := app.Queue().List()
	sayPaused(app, paused)
	for _, t := range waiting {
		app.Print(t)
	}
	if len(waiting) == 0 && app.ForPerson() {
		app.Notice("nothing waits to start")
	}
	return err
}

type queueLandings struct{ terminal.Form }

func (c *queueLandings) Run(app *cli.App) error {
	waiting, err := land.Waiting(app.Queue())
	rows := [][]string{{"REPOSITORY", "BRANCH", "PLACE", "TASK", "STATE", "WHY"}}
	for _, t := range waiting {
		if !app.ForPerson() {
			app.Print(t)
			continue
		}
		in := t.InLine
		id := t.ID
		if in.Revert {
			id = "revert " + id
		}
		rows = append(rows, []string{filepath.Base(t.Run.Repo), in.Into, strconv.Itoa(in.Place), id, string(in.State), fmt.Sprintf("%.100s", in.Why)})
	}
	if len(rows) > 1 {
		app.Table(rows)
	} else if app.ForPerson() {
		app.Notice("nothing waits to land")
	}
	return err
}

type queueNext struct {
	IDs []string `arg:"" name:"id" help:"Task ids, in the order in which they should start."`
	terminal.Form
}

func (c *queueNext) Run(app *cli.App) error {
	for _, id := range slices.Backward(c.IDs) {
		t, err := app.Queue().Promote(id)
		if t == nil {
			return err
		}
		app.Emit(t, err)
	}
	_, err := app.Queue().Advance()
	return err
}

type queuePause struct{}

func (queuePause) Run(app *cli.App) error {
	err := app.Queue().Pause(true)
	if err == nil && app.ForPerson() {
		app.Notice("no agent starts until control queue resume; those at work go on")
	}
	return err
}

type queueResume struct{}

func (queueResume) Run(ctx context.Context, app *cli.App) error {
	app.WarnOfSandbox()
	if err := app.Queue().Pause(false); err != nil {
		return err
	}
	outlook, err := app.Queue().Advance()
	sayPaused(app, outlook.Paused)
	if err != nil {
		return err
	}
	return app.Queue().AwaitWindows(ctx)
}

type resume struct{ terminal.Form }

func (resume) Help() string {
	return `It emits the runs that it restarts. Their leftover processes are ended first.

Examples:

  control resume | control wait`
}

func (resume) Run(ctx context.Context, app *cli.App) error {
	app.WarnOfSandbox()
	if err := land.Recover(ctx, app.Queue(), app.Notice); err != nil {
		app.Report(err)
	}
	var found bool
	outlook, err := steer.Resume(app.Queue(), func(t *task.Task, err error) {
		found = true
		if t == nil {
			app.Abort(err)
		} else {
			app.Emit(t, err)
		}
	})
	if !found && app.ForPerson() {
		app.Notice("no run had to be restarted")
	}
	sayPaused(app, outlook.Paused)
	if err != nil {
		return err
	}
	return app.Queue().AwaitWindows(ctx)
}

func sayPaused(app *cli.App, why string) {
	if why != "" {
		app.Notice("the queue is paused: %s", why)
	}
}
