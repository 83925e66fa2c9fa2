package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/tmux"
)

type peek struct {
	cli.Selection
	Lines int `short:"n" help:"Show the last N lines (default: the whole screen, or 20 of activity)." placeholder:"N"`
}

func (*peek) Help() string {
	return `Examples:

  control peek fix-login
  control peek --state blocked -n 8`
}

func (c *peek) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	if c.Lines < 0 {
		return fault.Refuse(fault.Usage, "--lines cannot be negative")
	}
	for t := range app.Select(ctx, c.Selection) {
		if len(c.IDs) != 1 {
			fmt.Fprintf(app, "==> %s <==\n", t.ID)
		}
		if !t.Run.Supervised {
			app.Notice("%s is %s; this is the last that it showed", t.ID, t.Run.State)
		}
		lines, err := c.lastLines(app.Store(), t)
		if err != nil {
			return err
		}
		for _, line := range lines {
			fmt.Fprintln(app, cli.Plain(line))
		}
	}
	return nil
}

func (c *peek) lastLines(store runs.Store, t *task.Task) (lines []string, err error) {
	add := func(text string, keep int) {
		lines = append(lines, strings.Split(text, "\n")...)
		lines = lines[max(0, len(lines)-cmp.Or(c.Lines, keep)):]
	}
	if screen, ok := store.Screen(t.ID); ok && t.Run.Mode != task.Headless {
		add(screen, len(screen)+1)
		return lines, nil
	}
	err = store.Log(t.ID).Read(func(e runs.Logged) error {
		if text := e.Readable(); text != "" {
			add(text, 20)
		}
		return nil
	})
	return lines, err
}

type attach struct {
	ID string `arg:"" help:"The task's id."`
}

func (*attach) Help() string {
	return `Inside the same tmux server, it switches to the window.

Examples:

  control attach fix-login`
}

func (c *attach) Run(app *cli.App) error {
	app.NotAStage()
	if p, _ := remote.Find(app.Home, c.ID); p != nil {
		return fault.Refuse(fault.NoWindow, "%s runs on lane %s; use control peek, or run control attach there through ssh -t", c.ID, p.Task.Lane)
	}
	t, err := app.Store().Load(c.ID)
	switch {
	case err != nil:
		return err
	case t.Run.Mode != task.Tmux:
		return fault.Refuse(fault.NoWindow, "%s is a %s run, so it has no window; see control peek or control logs -f", t.ID, t.Run.Mode)
	case !t.Run.Supervised || t.Run.State.Ended():
		return fault.Fail(fault.NoWindow, "%s is %s, so it has no window now; control relaunch %[1]s opens one, once it has a slot", t.ID, t.Run.State)
	}
	return tmux.Place(*t.Run.Window).Attach()
}
