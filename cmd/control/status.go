package main

import (
	"context"

	"fleetkit/lib/cli"
)

type status struct {
	cli.Selection
	JSON bool `help:"Print JSON even on a terminal."`
}

func (c *status) Run(ctx context.Context, app *cli.App) error {
	if len(c.IDs) > 0 {
		for t := range app.Select(ctx, c.Selection) {
			app.Print(t)
		}
		return nil
	}
	for t, err := range app.Store().All() {
		if err != nil {
			app.Notice("%v", err) // one damaged record breaks no listing
		} else if c.Matches(t) {
			app.Print(t)
		}
	}
	return nil
}
