// Command config-push copies a home's routing pair and inherited files to its lanes.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/lane/push"
)

const help = `Copy the routing pair and the inherited files to the lanes in config/fleet.json.

Examples:

	model-index set strong claude opus && config-push
	config-push --dry-run big docs
	config-push --check || echo a lane has drifted
	config-push pack | ssh host config-push receive`

type grammar struct {
	cli.Globals

	Push    pushCmd    `cmd:"" default:"withargs" help:"Push to every lane, or to the named ones (the default)."`
	Pack    packCmd    `cmd:"" help:"Write one push to stdout."`
	Receive receiveCmd `cmd:"" help:"Take the push on stdin into this home."`

	Serve serveCmd `cmd:"" hidden:""`
	Lane  laneCmd  `cmd:"" hidden:""`
}

func main() { cli.Program{Name: "config-push", Help: help, Grammar: &grammar{}}.Main() }

type pushCmd struct {
	Lanes  []string `arg:"" optional:"" name:"lane" help:"Lanes (default: all)."`
	DryRun bool     `help:"Say what would happen, and change nothing."`
	Check  bool     `help:"Change nothing, and exit 1 if a lane has drifted."`
	form
}

func (c *pushCmd) Run(ctx context.Context, app *cli.App) error {
	lanes, err := app.Lanes().Pick(c.Lanes...)
	if err != nil {
		return err
	}
	opts := push.Options{DryRun: c.DryRun || c.Check}
	pack, err := freeze(ctx, app, opts.DryRun)
	if err != nil {
		return err
	}
	if len(lanes) == 0 {
		app.Notice(`there is nowhere to push to; add "lanes" to %s`, app.Home.Config("fleet.json"))
	}
	var wg sync.WaitGroup
	for _, l := range lanes {
		wg.Go(func() {
			report := pack.Send(ctx, app.Home, l, opts)
			c.show(app, report, opts, pack.Withholds)
			if drifted := report.Changes(); c.Check && len(drifted) > 0 {
				app.Report(fault.Fail(fault.Drifted, "lane %s has drifted in %s; run config-push", l.Name, strings.Join(drifted, ", ")))
			}
		})
	}
	wg.Wait()
	return nil
}

type packCmd struct{}

func (packCmd) Run(ctx context.Context, app *cli.App) error {
	pack, err := freeze(ctx, app, false)
	if err == nil {
		app.Print(pack)
	}
	return err
}

type receiveCmd struct {
	push.Options
	form
}

func (c *receiveCmd) Run(ctx context.Context, app *cli.App) error {
	if cli.IsTerminal(os.Stdin) {
		return fault.Refuse(fault.Usage, "no pack on stdin; run: config-push pack | ssh HOST config-push receive")
	}
	pack, err := push.Read(os.Stdin)
	if err != nil {
		return err
	}
	report := pack.Receive(ctx, app.Home, c.Options)
	report.Lane = app.Home.Dir
	c.show(app, report, c.Options, func(string) bool { return false })
	return nil
}

func freeze(ctx context.Context, app *cli.App, dryRun bool) (*push.Pack, error) {
	pack, err := push.Freeze(ctx, app.Home, dryRun, app.Notice)
	if err != nil {
		return nil, err
	}
	for _, err := range pack.Faults() {
		app.Report(err)
	}
	return pack, nil
}

type form struct {
	JSON bool `help:"Print JSON even on a terminal."`
}

// show prints a lane's report, and on stderr each reason in it that has not been said.
func (f form) show(app *cli.App, r *push.Report, opts push.Options, said func(reason string) bool) {
	for _, reason := range r.Reasons() {
		if !said(reason) {
			app.Notice("%s: %s", r.Lane, reason)
		}
	}
	if r.Error != nil {
		app.Exit(r.Error.Exit)
	}
	if f.JSON || !app.ForPerson() {
		app.Print(r)
		return
	}
	tense := " "
	if opts.DryRun {
		tense = " would be "
	}
	var changes []string
	for _, item := range r.Items {
		switch item.Result {
		case push.Unchanged:
		case push.Pushed, push.Removed:
			changes = append(changes, item.Name+tense+string(item.Result))
		default:
			changes = append(changes, item.Name+" "+string(item.Result))
		}
	}
	fmt.Fprintln(app, cli.OneLine(r.Lane+": "+cmp.Or(strings.Join(changes, ", "), string(push.Unchanged))))
}
