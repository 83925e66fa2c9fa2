package main

import (
	"context"
	"fmt"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/routing"
	"fleetkit/lib/routing/edit"
)

type checkCmd struct {
	Harness string `arg:"" optional:"" help:"Check only this harness."`
	ID      string `arg:"" optional:"" help:"Check only this id, and say nothing if it is good."`
	Strict  bool   `help:"Fail when an id cannot be verified."`
}

func (c *checkCmd) Run(ctx context.Context, app *cli.App) error {
	catalogs, err := openCatalogs(app)
	if err != nil {
		return err
	}
	checker := edit.Checker{Home: app.Home, Catalogs: catalogs}
	var found edit.Findings
	if c.ID != "" {
		found = checker.One(ctx, c.Harness, c.ID)
	} else {
		found = checker.All(ctx, c.Harness)
	}
	for _, err := range found.Faults {
		app.Report(err)
	}
	for _, note := range found.Notes {
		app.Notice("%s", note)
	}
	if c.Strict && len(found.Unverified) > 0 {
		return fault.Refuse(fault.Unverified, `--strict: not verified: %s; make the catalog readable, or add the id to "unlisted"`, strings.Join(found.Unverified, ", "))
	}
	return nil
}

type registryCmd struct {
	File string `arg:"" help:"Any one JSON document."`
}

func (c *registryCmd) Run(app *cli.App) error {
	index, err := routing.CurrentIndex(app.Home)
	if err != nil {
		return err
	}
	hits, err := edit.InRegistry(index, c.File)
	for _, id := range hits {
		app.Report(fault.Refuse(fault.Retired, "retired id '%s' in registry %s", id, c.File))
	}
	return err
}

type scanCmd struct {
	Paths []string `arg:"" name:"path" help:"Files and directories, or - for stdin."`
}

func (c *scanCmd) Run(ctx context.Context, app *cli.App) error {
	index, err := routing.CurrentIndex(app.Home)
	if err != nil {
		return err
	}
	scanner := edit.Scanner{Retired: index.Retired, Skip: app.Home.State(), Failed: app.Report, Hit: func(path string, line int, id string) {
		fmt.Fprintf(app, "%s:%d: retired id '%s'\n", cli.OneLine(path), line, id)
		app.Exit(fault.ExitRefused)
	}}
	for _, path := range c.Paths {
		scanner.Scan(ctx, path)
	}
	return nil
}
