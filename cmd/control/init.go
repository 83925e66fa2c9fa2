package main

import (
	"context"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/project/bootstrap"
)

type initProject struct {
	Dir  string `arg:"" optional:"" default:"." help:"A directory in the repository (default: this one)."`
	JSON bool   `help:"Print JSON even on a terminal."`
}

func (*initProject) Help() string {
	return `It overwrites nothing: a .fleet.json that exists is only tried. A home with no roles and rules gets them as from model-index init. It exits 1 if the setup or a check fails.

Examples:

  control init
  control init --jq '.project.checks[]'`
}

func (c *initProject) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	report, err := bootstrap.Run(ctx, app.Home, c.Dir, app.Notice)
	if err != nil {
		return err
	}
	if len(report.Problems) > 0 {
		app.Exit(fault.ExitFailed)
	}
	if c.JSON || !app.ForPerson() {
		app.Print(report)
	}
	return nil
}
