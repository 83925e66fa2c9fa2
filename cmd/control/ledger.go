package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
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

func (s span) read(ctx context.Context, app *cli.App, fn func(ledger.Entry)) error {
	app.NotAStage()
	_, err := ledger.Read(app.Home, 0, func(e ledger.Entry) error {
		if !e.At.Before(s.Since.Time) && (len(s.IDs) == 0 || slices.Contains(s.IDs, e.Task)) {
			fn(e)
		}
		return context.Cause(ctx)
	})
	return err
}

type decisions struct {
	span
	Kind []string `help:"Only these kinds: ${enum}." enum:"route,attempt,fallback,kill,verdict,landing,revert" placeholder:"KIND"`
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
		case len(c.Kind) > 0 && !slices.Contains(c.Kind, string(e.Kind)):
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

type usage struct{ span }

func (*usage) Help() string {
	return `A task's first verdict counts for the model that did its work. A cost that is not known is left blank; ~ marks list prices.

Examples:

  control usage --since 24h
  control usage --jq 'select(.approval_rate != null and .approval_rate < 0.5) | .model'`
}

func (c *usage) Run(ctx context.Context, app *cli.App) error {
	totals := ledger.Totals{}
	if err := c.read(ctx, app, totals.Add); err != nil {
		return err
	}
	rows := [][]string{{"ROLE", "MODEL", "TASKS", "TOKENS", "COST", "APPROVED FIRST TIME"}}
	var all model.Usage
	for _, t := range totals.Sorted() {
		if c.JSON || !app.ForPerson() {
			app.Print(t)
			continue
		}
		rate := ""
		if t.ApprovalRate != nil {
			rate = fmt.Sprintf("%.0f%% (%d of %d)", 100**t.ApprovalRate, t.ApprovedFirst, t.Audited)
		}
		if t.Reverted > 0 {
			rate = view.Join(", ", rate, fmt.Sprint(t.Reverted, " reverted"))
		}
		all = all.Plus(t.Usage)
		rows = append(rows, []string{t.Role, model.Member{Harness: t.Harness, Model: t.Model}.String(), strconv.Itoa(t.Tasks), view.Figure(t.Tokens), view.Cost(t.Usage), rate})
	}
	if len(rows) > 2 && all != (model.Usage{}) {
		rows = append(rows, []string{"", "total", "", view.Figure(all.Tokens()), view.Cost(all), ""})
	}
	showRows(app, rows, c.span)
	return nil
}

// showRows shows a table to a person, unless there is only its heading.
func showRows(app *cli.App, rows [][]string, s span) {
	if len(rows) > 1 {
		app.Table(rows)
	} else if app.ForPerson() && !s.JSON {
		app.Notice("the ledger has nothing to show")
	}
}
