package main

import (
	"context"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/lane/push"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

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
