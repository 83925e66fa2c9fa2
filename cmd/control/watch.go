package main

import (
	"context"
	"fmt"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/view"
	"fleetkit/lib/view/terminal"
	"fleetkit/lib/view/web"
)

// live is what the two live views share.
type live struct {
	Lanes bool `help:"Look at every lane twice a minute." default:"true" negatable:""`
}

func (c live) source(ctx context.Context, app *cli.App) *view.Source {
	app.NotAStage()
	source := &view.Source{Store: app.Store()}
	if c.Lanes {
		go source.FollowLanes(ctx, app.Lanes())
	}
	return source
}

type watch struct {
	live
	Level view.Level `help:"The least level in the activity log: info, warn or error." default:"info"`
}

func (*watch) Help() string {
	return `Arrows or j and k choose a run, Enter opens it, l changes the log's level, and q leaves.

Examples:

  control watch --level warn
  ssh -t big control watch`
}

func (c *watch) Run(ctx context.Context, app *cli.App) error {
	return terminal.Watch(ctx, c.source(ctx, app), os.Stdout, c.Level)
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
	server, err := web.Listen(c.source(ctx, app), c.Listen)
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
