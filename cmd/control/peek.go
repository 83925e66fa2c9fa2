package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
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
