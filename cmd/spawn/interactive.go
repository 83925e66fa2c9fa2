package main

import (
	"context"
	"iter"
	"slices"

	"fleetkit/lib/cli"
	"fleetkit/lib/console"
	"fleetkit/lib/fault"
	"fleetkit/lib/launch"
	"fleetkit/lib/supervise"
	"fleetkit/lib/task"
	"fleetkit/lib/tmux"
)

// interactive is the flags that give a run its harness's own interface.
type interactive struct {
	Tmux        bool   `help:"Run each harness's own interface in a tmux window named by the task's id." xor:"mode"`
	TmuxSession string `help:"With --tmux: the session (default: the caller's, or else fleet)." placeholder:"NAME"`
	TmuxSocket  string `help:"With --tmux: the server's socket, as a path or as a name for tmux -L." placeholder:"SOCKET"`
	Foreground  bool   `help:"Run one task's interface in this terminal, until it exits." xor:"mode"`
}

// apply tells the launcher what the flags ask for.
func (c interactive) apply(l *launch.Launcher) error {
	switch {
	case c.Tmux:
		place, err := tmux.Locate(c.TmuxSocket, c.TmuxSession)
		l.Mode = task.Tmux
		l.Window = (*task.Window)(&place)
		return err
	case c.TmuxSession+c.TmuxSocket != "":
		return fault.Refuse(fault.Usage, "--tmux-session and --tmux-socket need --tmux")
	case c.Foreground:
		l.Mode = task.Foreground
	}
	return nil
}

// foreground launches one task and supervises it here.
func foreground(ctx context.Context, app *cli.App, l *launch.Launcher, input iter.Seq[*task.Task]) error {
	tty, err := console.Open()
	if err != nil {
		return err
	}
	tasks := slices.Collect(input)
	if len(tasks) > 1 {
		return fault.Refuse(fault.Usage, "--foreground takes one task, and there are %d; use --tmux for several", len(tasks))
	}
	if len(tasks) == 1 && tasks[0].Lane != "" {
		return fault.Refuse(fault.Usage, "--foreground runs here, not on a lane; use --tmux, or ssh -t to that host")
	}
	l.All(ctx, slices.Values(tasks), func(before, t *task.Task, err error) {
		if err == nil && !t.Run.State.Ended() {
			if err = supervise.InForeground(ctx, l.Store, t.ID, tty); err == nil {
				t, err = l.Store.Await(ctx, t.ID, func(t *task.Task) bool { return !t.Run.Finishing() })
			}
			if err == nil {
				err = t.Outcome()
			}
		}
		app.Result(before, t, err)
	})
	return nil
}
