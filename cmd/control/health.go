package main

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/quota"
	"fleetkit/lib/cli"
)

type cooldowns struct {
	Clear bool `help:"Lift them all, forget the quota that was read, and wake the runs that wait."`
	JSON  bool `help:"Print JSON even on a terminal."`
}

func (*cooldowns) Help() string {
	return `With --clear it lists those that it lifted.

Examples:

  control health
  control health --jq '"\(.harness) \(.model) \(.until)"'
  control health --clear`
}

func (c *cooldowns) Run(app *cli.App) error {
	app.NotAStage()
	table, err := health.Read(app.Home)
	if err == nil && c.Clear && len(table) > 0 {
		err = health.Update(app.Home, func(all health.Table) health.Table { table = all; return nil })
	}
	if err != nil {
		return err
	}
	table = table.InForce(time.Now())
	if app.ForPerson() && !c.JSON {
		c.show(app, table)
	} else {
		for _, cooldown := range table {
			app.Print(cooldown)
		}
	}
	if c.Clear {
		return errors.Join(quota.Forget(app.Home), app.Queue().Wake())
	}
	return nil
}

func (c *cooldowns) show(app *cli.App, table health.Table) {
	if len(table) == 0 {
		app.Notice("no model is cooling down; for a run that waits for quota, see control quota")
		return
	}
	w := tabwriter.NewWriter(app, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "MODEL\tCLASS\tNEXT TRY\tERROR")
	for _, row := range table {
		fmt.Fprintf(w, "%s\t%s\t%s\t%.80s\n", cli.OneLine(row.String()), row.Class, row.Until.Local().Format("Jan 2 15:04"), cli.OneLine(row.Message))
	}
	// A failed write is reported by app.
	_ = w.Flush()
	if c.Clear {
		app.Notice("these are now lifted")
	}
}
