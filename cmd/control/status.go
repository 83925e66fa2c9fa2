package main

import (
	"context"
	"fmt"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/view"
	"fleetkit/lib/view/terminal"
)

type status struct {
	cli.Selection
	JSON bool `help:"Print JSON even on a terminal." xor:"form"`
	Line bool `help:"Print one short line, for a tmux status bar." xor:"form"`
}

func (*status) Help() string {
	return `On a terminal it prints a table, or a card for each run that is named. Otherwise it prints the records.

Examples:

  control status --since 12h
  control status fix-login
  control status --state failed --jq .id
  tmux set -g status-right '#(control status --line)'`
}

func (c *status) Run(ctx context.Context, app *cli.App, flags *cli.Globals) error {
	screen, forPerson := terminal.Measure(os.Stdout), app.ForPerson() && !c.JSON
	switch {
	case c.Line && (flags.JQ != "" || len(c.IDs) > 0):
		return fault.Refuse("usage", "--line prints text about the whole home; leave out --jq and task ids")
	case c.Line:
		fmt.Fprintln(app, terminal.Line(c.fleet(app)))
	case len(c.IDs) > 0:
		var gap string
		for t := range app.SelectHere(ctx, c.Selection, cli.Always) {
			if forPerson {
				fmt.Fprint(app, gap, screen.Card(view.Examine(app.Store(), t)))
				gap = "\n"
			} else {
				app.Print(t)
			}
		}
	case forPerson:
		fmt.Fprint(app, screen.Status(c.fleet(app)))
	default:
		c.records(app)
	}
	return nil
}

func (c *status) fleet(app *cli.App) *view.Fleet {
	f := (&view.Source{Store: app.Store()}).Fleet()
	if c.Piped() || c.All { // nothing is left out
		return f
	}
	return f.Only(c.Matches)
}

func (c *status) records(app *cli.App) {
	for t, err := range app.Store().All() {
		if err != nil {
			app.Notice("%v", err) // one damaged record breaks no listing
		} else if c.Matches(t) {
			app.Print(t)
		}
	}
}
