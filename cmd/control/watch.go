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

type watch struct {
	Level view.Level `help:"The least level in the activity log: info, warn or error." default:"info"`
}

func (*watch) Help() string {
	return `Arrows or j and k choose a run, Enter opens it, l changes the log's level, and q leaves.

Examples:

  control watch --level warn
  ssh -t big control watch`
}

func (c *watch) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	return terminal.Watch(ctx, &view.Source{Store: app.Store()}, os.Stdout, c.Level)
}

type dashboard struct {
	Listen string `help:"A loopback address. Port 0 is any that is free." default:"127.0.0.1:0" placeholder:"HOST:PORT"`
}

func (*dashboard) Help() string {
	return `It prints its address, and serves until it is interrupted. Whoever has the address can read every run.

Examples:

  control dashboard
  ssh -t -L 8080:127.0.0.1:8080 big control dashboard --listen 127.0.0.1:8080`
}

func (c *dashboard) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	server, err := web.Listen(&view.Source{Store: app.Store()}, c.Listen)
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
