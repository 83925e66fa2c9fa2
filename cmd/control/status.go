package main

import (
	"context"
	"fmt"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/escalation"
	"fleetkit/lib/fault"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
	"fleetkit/lib/view/terminal"
)

type status struct {
	cli.Selection
	Lanes bool `help:"Add the runs on every lane, and say which lanes have drifted or are unreachable."`
	Line  bool `help:"Print one short line, for a tmux status bar."`
	terminal.Form
}

func (*status) Help() string {
	return `On a terminal it prints a table, or a card for each run that is named. Otherwise it prints the records.

Examples:

  control status --since 12h
  control status fix-login
  control status --short
  control status --state failed --jq .id
  tmux set -g status-right '#(control status --line)'`
}

func (c *status) Run(ctx context.Context, app *cli.App, flags *cli.Globals) error {
	screen, forPerson := terminal.Measure(os.Stdout), app.ForPerson()
	switch {
	case c.Line && (flags.JQ != "" || c.JSON || c.Short || len(c.IDs) > 0):
		return fault.Refuse(fault.Usage, "--line prints text about the whole home; leave out --jq, --json, --short and task ids")
	case len(c.IDs) > 0:
		app.SelectsEscalated()
		var gap string
		for t := range app.SelectHere(ctx, c.Selection, cli.Always) {
			switch {
			case !forPerson:
				app.Print(t)
			case t.Run == nil:
				fmt.Fprint(app, gap, screen.EscalatedCard(app.Home, t))
			default:
				fmt.Fprint(app, gap, screen.Card(view.NewRun(t)))
			}
			gap = "\n"
		}
		return nil
	case !c.Line && !forPerson:
		return c.records(ctx, app)
	}
	app.NotAStage()
	source := &view.Source{Store: app.Store()}
	if c.Lanes {
		if err := source.SurveyLanes(ctx, app.Lanes()); err != nil {
			return err
		}
	}
	all := source.Fleet()
	f := all
	if c.Narrows() {
		f = all.Only(func(t *task.Task) bool { return app.Matches(c.Selection, t) })
	}
	if c.Line {
		fmt.Fprintln(app, terminal.Line(f))
	} else {
		fmt.Fprint(app, screen.Selected(f, all))
	}
	return nil
}

func (c *status) records(ctx context.Context, app *cli.App) error {
	for t, err := range app.Store().All() {
		if err != nil {
			// One damaged record must not break the listing.
			app.Notice("%v", err)
		} else if app.Matches(c.Selection, t) {
			app.Print(t)
		}
	}
	if c.Short && !c.Narrows() {
		escalated, err := escalation.All(app.Home)
		if err != nil {
			app.Notice("%v", err)
		}
		for _, e := range escalated {
			app.Print(e.Task)
		}
	}
	if !c.Lanes {
		return nil
	}
	sights, err := remote.Survey(ctx, app.Lanes())
	for _, sight := range sights {
		if sight.Error != nil {
			app.Print(sight)
		}
		for _, trouble := range append(sight.Damaged, sight.Drift) {
			if trouble != "" {
				app.Notice("lane %s: %s", sight.Lane, trouble)
			}
		}
		for _, t := range sight.Runs {
			if app.Matches(c.Selection, t) {
				app.Print(t)
			}
		}
	}
	return err
}
