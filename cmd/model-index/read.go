package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"fleetkit/lib/catalog"
	"fleetkit/lib/cli"
	"fleetkit/lib/routing"
	"fleetkit/lib/routing/edit"
)

type modelCmd struct {
	Harness  string `arg:""`
	Selector string `arg:"" help:"role:NAME, stand-in:NAME or a literal id."`
}

func (c *modelCmd) Run(app *cli.App) error {
	index, err := routing.CurrentIndex(app.Home)
	if err != nil {
		return err
	}
	m, err := index.Select(c.Harness, c.Selector)
	if err != nil {
		return err
	}
	if index.Roles != nil && m.Role == "" && index.RoleOf(m.Harness, m.Model) == "" {
		app.Notice("warning: literal id '%s' is not an entry of the index for %s; name a role, and one edit will change it", m.Model, m.Harness)
	}
	fmt.Fprintln(app, m.Model)
	return nil
}

type entryCmd struct {
	Harness string `arg:""`
	ID      string `arg:""`
}

func (c *entryCmd) Run(app *cli.App) error {
	index, err := routing.CurrentIndex(app.Home)
	if err == nil {
		app.Print(index.RoleOf(c.Harness, c.ID) != "")
	}
	return err
}

type listCmd struct {
	JSON bool `help:"Print JSON even on a terminal."`
}

func (c *listCmd) Run(app *cli.App) error {
	index, err := routing.CurrentIndex(app.Home)
	if err != nil {
		return err
	}
	rows := [][]string{{"ROLE", "HARNESS", "MODEL", "STAND-IN"}}
	for _, m := range index.Members() {
		entry, _ := index.Entry(m.Role, m.Harness)
		switch {
		case m.StandIn:
		case app.ForPerson() && !c.JSON:
			rows = append(rows, []string{m.Role, m.Harness, entry.Model, entry.StandIn})
		default:
			app.Print(struct {
				Role    string `json:"role"`
				Harness string `json:"harness"`
				Model   string `json:"model"`
				StandIn string `json:"stand_in,omitzero"`
			}{m.Role, m.Harness, entry.Model, entry.StandIn})
		}
	}
	if len(index.Roles) == 0 {
		app.Notice("there are no roles yet; start with: model-index init")
	}
	if len(rows) > 1 {
		app.Table(rows)
	}
	return nil
}

type profilesCmd struct {
	File string `arg:"" optional:"" help:"A dispatch file. Without one, the index is only validated."`
}

func (c *profilesCmd) Run(app *cli.App) error {
	index, err := routing.CurrentIndex(app.Home)
	if err != nil || c.File == "" {
		return err
	}
	resolved, err := edit.Profiles(index, c.File)
	if err == nil {
		app.Print(resolved)
	}
	return err
}

type catalogCmd struct {
	Harness string `arg:""`
	JSON    bool   `help:"Print JSON even on a terminal."`
}

func (c *catalogCmd) Run(ctx context.Context, app *cli.App) error {
	catalogs, err := catalog.Open(app.Home)
	if err != nil {
		return err
	}
	listing, err := catalogs.List(ctx, c.Harness, true)
	if err != nil {
		return err
	}
	if c.JSON || !app.ForPerson() {
		app.Print(listing.Export)
		return nil
	}
	rows := [][]string{{"MODEL", "ALIAS OF", "EFFORTS"}}
	for _, m := range listing.Models {
		rows = append(rows, []string{m.ID, m.ResolvedID, strings.Join(m.Efforts, " ")})
	}
	app.Table(rows)
	return nil
}

type historyCmd struct {
	JSON bool `help:"Print JSON even on a terminal."`
}

func (c *historyCmd) Run(app *cli.App) error {
	steps, err := edit.History(app.Home)
	if c.JSON || !app.ForPerson() {
		for _, step := range steps {
			app.Print(step)
		}
		return err
	}
	for _, step := range steps {
		title := step.Generation
		if !step.At.IsZero() {
			title += "  " + step.At.Local().Format(time.DateTime)
		}
		if step.Current {
			title += "  (current)"
		}
		printChanges(app, title, step.Changes)
	}
	return err
}

func printChanges(app *cli.App, title string, changes []edit.Change) {
	fmt.Fprintln(app, title)
	for _, change := range changes {
		fmt.Fprintln(app, " ", cli.OneLine(change.String()))
	}
}
