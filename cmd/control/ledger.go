package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/cli"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/view"
)

// span is the arguments that choose a part of the ledger.
type span struct {
	IDs   []string   `arg:"" optional:"" name:"id" help:"Only these tasks."`
	Since cli.Moment `help:"Only since then: 12h, 2026-01-31, or RFC 3339." placeholder:"WHEN"`
	JSON  bool       `help:"Print JSON even on a terminal."`
}

// read gives fn every line about the chosen tasks, however old.
func (s span) read(ctx context.Context, app *cli.App, fn func(ledger.Entry)) error {
	app.NotAStage()
	_, err := ledger.Read(app.Home, 0, func(e ledger.Entry) error {
		if len(s.IDs) == 0 || slices.Contains(s.IDs, e.Task) {
			fn(e)
		}
		return context.Cause(ctx)
	})
	return err
}

type decisions struct {
	span
	Kind []string `help:"Only these kinds: ${enum}." enum:"route,attempt,fallback,kill,verdict,rejection,landing,revert" placeholder:"KIND"`
}

func (*decisions) Help() string {
	return `Examples:

  control ledger fix-login
  control ledger --kind fallback,kill --since 12h`
}

func (c *decisions) Run(ctx context.Context, app *cli.App) error {
	rows := [][]string{{"TIME", "TASK", "KIND", "MODEL", "WHAT"}}
	err := c.read(ctx, app, func(e ledger.Entry) {
		switch {
		case e.At.Before(c.Since.Time), len(c.Kind) > 0 && !slices.Contains(c.Kind, string(e.Kind)):
		case c.JSON || !app.ForPerson():
			app.Print(e)
		default:
			what := view.Join(", ", string(e.Purpose), string(e.Verdict), view.Cost(e.Usage), e.Message)
			model := cmp.Or(e.By, model.Member{Harness: e.Harness, Model: e.Model}.String())
			rows = append(rows, []string{e.At.Local().Format(time.Stamp), e.Task, string(e.Kind), model, fmt.Sprintf("%.100s", what)})
		}
	})
	showRows(app, rows, c.span)
	return err
}

// showRows shows a table to a person, unless there is only its heading.
func showRows(app *cli.App, rows [][]string, s span) {
	if len(rows) > 1 {
		app.Table(rows)
	} else if app.ForPerson() && !s.JSON {
		app.Notice("the ledger has nothing to show")
	}
}
