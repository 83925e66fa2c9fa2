package main

import (
	"context"
	"iter"

	"fleetkit/lib/cli"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/lane/transfer"
	"fleetkit/lib/task"
)

// staying yields the tasks that run in this home, and sends the others to spawn on their lanes.
func (c *spawn) staying(ctx context.Context, app *cli.App, router *dispatch.Router, tasks iter.Seq[*task.Task]) iter.Seq[*task.Task] {
	sender := &transfer.Sender{Lanes: app.Lanes(), Router: router, Again: c.Again, Update: c.Update, DryRun: c.DryRun, FinishLand: c.Finish == "land"}
	return func(yield func(*task.Task) bool) {
		for t := range tasks {
			if t.Admit() == nil && sender.Takes(t) {
				c.sendAway(ctx, app, sender, t)
			} else if !yield(t) {
				return
			}
		}
	}
}

// sendAway passes a task to spawn on its lane. A dry run asks the lane only about a task that it has.
func (c *spawn) sendAway(ctx context.Context, app *cli.App, sender *transfer.Sender, t *task.Task) {
	l, parcel, err := sender.Prepare(ctx, t)
	if err != nil || (c.DryRun && !parcel.Stored) {
		app.Emit(t, err)
		return
	}
	app.Forward(ctx, l, parcel, append([]string{"file", "lane", "again"}, extraFlags...)...)
}
