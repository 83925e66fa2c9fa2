package main

import (
	"context"
	"fmt"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/review"
	"fleetkit/lib/view"
	"fleetkit/lib/view/terminal"
	"fleetkit/lib/view/web"
)

// live is what the live views share.
type live struct {
	Lanes bool `help:"Look at every lane twice a minute." default:"true" negatable:""`
}

func (c live) followLanes(ctx context.Context, app *cli.App, source *view.Source) {
	if c.Lanes {
		go source.FollowLanes(ctx, app.Lanes())
	}
}

func (c live) screen(ctx context.Context, app *cli.App) terminal.Live {
	source := &view.Source{Store: app.Store()}
	survey := func() {
		lanes := app.Lanes()
		lanes.Notice = func(string, ...any) {} // It would be written across the view.
		if c.Lanes {
			_ = source.SurveyLanes(ctx, lanes) // This fails on a bad fleet.json, which the view reports already.
		}
	}
	return terminal.Live{Source: source, Desk: review.NewDesk(app.Queue()), Out: os.Stdout, SurveyLanes: survey}
}

type watch struct {
	live
	Level view.Level `help:"The least level in the activity log: info, warn or error." default:"info"`
}

func (*watch) Help() string {
	return `Arrows or j and k choose a run, Enter opens it, l changes the log's level, and q leaves.
The keys of control review act on the chosen run, and v steps through all that needs you.

Examples:

  control watch --level warn
  ssh -t big control watch`
}

func (c *watch) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	screen := c.screen(ctx, app)
	c.followLanes(ctx, app, screen.Source)
	return screen.Watch(ctx, c.Level)
}

type dashboard struct {
	live
	Listen string `help:"A loopback address. Port 0 is any that is free." default:"127.0.0.1:0" placeholder:"HOST:PORT"`
}

func (*dashboard) Help() string {
	return `It prints its address, and serves until it is interrupted. Whoever has the address can read every run.

Examples:

  control dashboard
  ssh -t -L 8080:127.0.0.1:8080 big control dashboard --listen 127.0.0.1:8080`
}

func (c *dashboard) Run(ctx context.Context, app *cli.App) error {
	app.Home.ForAnyShell()
	app.NotAStage()
	source := &view.Source{Store: app.Store()}
	c.followLanes(ctx, app, source)
	server, err := web.Listen(source, c.Listen)
	if err != nil {
		return err
	}
	fmt.Fprintln(app, server.URL)
	go func() {
		if err := view.Advertise(ctx, app.Home, server.URL); err != nil && ctx.Err() == nil {
			app.Notice("control watch will not show this address: %v", err)
		}
	}()
	return server.Serve(ctx)
}
