package main

import (
	"context"
	"fmt"

	"fleetkit/lib/cli"
	"fleetkit/lib/doctor"
	"fleetkit/lib/fault"
	"fleetkit/lib/gc"
)

type checkup struct {
	JSON bool `help:"Print JSON even on a terminal."`
}

func (*checkup) Help() string {
	return `It looks at git, tmux, ssh, the PATH, the home, its config, each harness and each lane, and exits 1 if it finds a problem.

Examples:

  control doctor
  control doctor --jq 'select(.status != "ok") | .message'`
}

func (c *checkup) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	findings := doctor.Examine(ctx, app.Lanes())
	if ctx.Err() != nil {
		return nil
	}
	var rows [][]string
	for _, f := range findings {
		if f.Status == doctor.Problem {
			app.Exit(fault.ExitFailed)
		}
		if c.JSON || !app.ForPerson() {
			app.Print(f)
		} else {
			rows = append(rows, []string{string(f.Status), f.Check, f.Message})
		}
	}
	app.Table(rows)
	return nil
}

type collect struct {
	Days   int  `help:"Keep today and this many days before it (default: ${default})." default:"30" placeholder:"N"`
	DryRun bool `help:"List what would go, and change nothing."`
	JSON   bool `help:"Print JSON even on a terminal."`
}

func (*collect) Help() string {
	return `It touches no record, worktree or branch; control rm deletes those.

Examples:

  control gc --dry-run
  control gc --days 7 --jq .path`
}

func (c *collect) Run(app *cli.App) error {
	app.NotAStage()
	var freed int64
	collector := gc.Collector{Home: app.Home, Days: c.Days, DryRun: c.DryRun, Notice: app.Notice, Found: func(g gc.Garbage) {
		freed += g.Bytes
		if c.JSON || !app.ForPerson() {
			app.Print(g)
		} else {
			fmt.Fprintf(app, "%s: %s\n", g.Kind, cli.OneLine(g.Path))
		}
	}}
	err := collector.Collect()
	switch megabytes := float64(freed) / (1 << 20); {
	case c.DryRun && err == nil:
		app.Notice("would free %.1f MiB", megabytes)
	case err == nil:
		app.Notice("freed %.1f MiB", megabytes)
	}
	return err
}
