package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"fleetkit/lib/ask/quota"
	"fleetkit/lib/cli"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/view/terminal"
)

type quotas struct {
	Cached bool `help:"Start no harness: show what is known already."`
	JSON   bool `help:"Print JSON even on a terminal."`
}

func (*quotas) Help() string {
	return `It asks each CLI that tells its quota, on each of its accounts, and sends no prompt. If more is left than was known, the runs that wait are woken.

Examples:

  control quota
  control quota --cached --jq '.windows[] | select(.used_percent > 80)'`
}

func (q *quotas) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	harnesses, err := registry.Load(app.Home)
	if err != nil {
		return err
	}
	var accounts []*harness.Harness
	for _, h := range harnesses {
		if h.Installed() == nil {
			accounts = append(accounts, h.Accounts()...)
		}
	}
	before, err := quota.Read(app.Home)
	if err != nil {
		return err
	}
	if !q.Cached {
		if err := quota.Refresh(ctx, app.Home, accounts, 0); err != nil {
			return err
		}
	}
	stored, err := quota.Read(app.Home)
	if err != nil {
		return err
	}
	readings := readingsOf(accounts, stored)
	switch {
	case len(readings) == 0:
		app.Notice("no quota is known: only %s tell theirs, and none of them is installed", strings.Join(meteredNames(harnesses), ", "))
	case app.ForPerson() && !q.JSON:
		fmt.Fprint(app, terminal.Measure(os.Stdout).Quota(readings))
	default:
		for _, r := range readings {
			app.Print(r)
		}
	}
	if !stored.Eased(before, time.Now()) {
		return nil
	}
	return app.Queue().Wake()
}

// readingsOf lists what is known of the accounts. One that could have windows is listed even without any.
func readingsOf(accounts []*harness.Harness, stored quota.Table) (readings quota.Table) {
	now := time.Now()
	for _, agent := range accounts {
		account := quota.AccountOf(agent)
		known := stored.Known(account, now)
		if len(known) == 0 && (agent.Metered() || account.Name != "") {
			known = quota.Table{stored.Find(account, "").At(now)}
		}
		readings = append(readings, known...)
	}
	return readings
}

func meteredNames(harnesses harness.Set) (names []string) {
	for _, h := range harnesses {
		if h.Metered() {
			names = append(names, h.Name)
		}
	}
	return names
}
