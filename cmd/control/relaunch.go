package main

import (
	"context"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/lane/push"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type relaunching struct {
	cli.Selection
	steer.Replacement
	Stale bool `help:"Select every live or queued run whose role now resolves to another id."`
	terminal.Form
}

func (*relaunching) Help() string {
	return `The role is resolved anew and checked before the agent is stopped. The replacement gets the same worktree and window, and the conversation where it can.

Examples:

  control relaunch fix-login --harness claude --note "The last agent went in circles"
  control relaunch --stale --dry-run --jq .id`
}

func (c *relaunching) Run(ctx context.Context, app *cli.App) error {
	app.WarnOfSandbox()
	if c.Stale && (!c.Piped() || c.Harness+c.Model != "") {
		return fault.Refuse(fault.Usage, "--stale chooses its own runs and models; leave out the ids, --harness and --model")
	}
	router, err := dispatch.New(app.Home, dispatch.Options{DryRun: c.DryRun, Notice: app.Notice})
	if err != nil {
		return err
	}
	l := steer.Relauncher{Store: app.Queue(), Router: router, Replacement: c.Replacement, Caller: app.Caller()}
	done := func(before, after *task.Task, err error) {
		if err == nil && !c.DryRun {
			err = push.Relaunched(app.Home, before.ID)
		}
		if err == nil && c.DryRun && app.ForPerson() {
			// The task's line names the model that has worked on it so far.
			app.Notice("%s: would be relaunched on %s", after.ID, after.Route.Chain[0])
		}
		app.Result(before, after, err)
	}
	if c.Stale {
		return l.Stale(ctx, done)
	}
	for t := range app.SelectHere(ctx, c.Selection, cli.Always) {
		if p, _ := remote.Find(app.Home, t.ID); p != nil { // SelectHere has just read it without error
			if err := c.onLane(ctx, app, p, t); err != nil {
				app.Emit(t, err)
			}
		} else if after, err := l.Relaunch(ctx, t); ctx.Err() == nil {
			done(t, after, err)
		}
	}
	return nil
}

// onLane pushes today's pair to a run's lane and, only if the lane takes it, has the run relaunched there.
func (c *relaunching) onLane(ctx context.Context, app *cli.App, p *remote.Pointer, t *task.Task) error {
	l, err := p.Lane(app.Lanes())
	if err != nil {
		return err
	}
	pack, err := push.Freeze(ctx, app.Home, c.DryRun, app.Notice)
	if err != nil {
		return err
	}
	report := pack.Send(ctx, app.Home, l, push.Options{DryRun: c.DryRun, Relaunching: t.ID})
	reasons := strings.Join(report.Reasons(), "; ")
	switch {
	case !report.HasPair():
		return fault.New(report.Error.Exit, report.Error.Code, "is left as it was, because lane %s did not take the routing pair: %s", l.Name, reasons)
	case c.DryRun && len(report.Changes()) > 0:
		app.Notice("lane %s has drifted, so this shows what its present pair gives; run config-push first", l.Name)
	case reasons != "":
		app.Notice("%s: %s", l.Name, reasons)
	}
	app.Forward(ctx, l, p.Parcel(t))
	return nil
}
