package main

import (
	"context"
	"iter"
	"slices"

	"fleetkit/lib/cli"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/escalation"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/lane/transfer"
	"fleetkit/lib/task"
)

// staying yields the tasks that run in this home, and sends the others to spawn on their lanes.
func (c *spawn) staying(ctx context.Context, app *cli.App, router *dispatch.Router, tasks iter.Seq[*task.Task]) iter.Seq[*task.Task] {
	sender := &transfer.Sender{Lanes: app.Lanes(), Router: router, Again: c.Again, Update: c.Update, DryRun: c.DryRun, FinishLand: c.Finish == "land"}
	hasNoRun := func(id string) bool { return !remote.Taken(app.Home, id) }
	return func(yield func(*task.Task) bool) {
		var unsure []*task.Task
		for t := range tasks {
			switch {
			case t.Admit() != nil || !sender.Takes(t):
				if !yield(t) {
					return
				}
			case hasNoRun(t.ID) && slices.ContainsFunc(t.Needs, hasNoRun):
				unsure = append(unsure, t)
			default:
				c.sendAway(ctx, app, sender, t)
			}
		}
		c.sendUnlessAwaiting(ctx, app, sender, unsure)
	}
}

// sendUnlessAwaiting is for the tasks whose needs had no run when they came. A lane knows nothing of
// the tasks that are escalated here, so one that needs such a task is refused, and stored, on this side.
func (c *spawn) sendUnlessAwaiting(ctx context.Context, app *cli.App, sender *transfer.Sender, tasks []*task.Task) {
	for _, t := range inOrderOfNeeds(tasks) {
		if err := escalation.RefuseDependent(app.Home, t); err != nil {
			app.Emit(t, err)
		} else {
			c.sendAway(ctx, app, sender, t)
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

// inOrderOfNeeds puts each task after those that it needs. Of tasks that need each other, any may be first.
func inOrderOfNeeds(tasks []*task.Task) (ordered []*task.Task) {
	unplaced := map[string][]*task.Task{}
	for _, t := range tasks {
		unplaced[t.ID] = append(unplaced[t.ID], t)
	}
	var place func(id string)
	place = func(id string) {
		sameID := unplaced[id]
		delete(unplaced, id)
		for _, t := range sameID {
			for _, need := range t.Needs {
				place(need)
			}
			ordered = append(ordered, t)
		}
	}
	for _, t := range tasks {
		place(t.ID)
	}
	return ordered
}
