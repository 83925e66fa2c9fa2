package main

import (
	"fmt"

	"fleetkit/lib/cli"
	"fleetkit/lib/gc"
)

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
