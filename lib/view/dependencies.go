package view

import (
	"slices"
	"strings"

	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// showDependencies says of each queued run which dependencies it waits for, and of each need which runs it
// holds up. It replaces those runs by copies, since earlier fleets share them.
func showDependencies(runs []*Run) {
	byKey := map[string]*Run{}
	for _, r := range runs {
		byKey[r.Key()] = r
	}
	holdsUp := map[string][]string{}
	for i, r := range runs {
		var awaited []string
		for _, need := range r.awaited(byKey) {
			holdsUp[need.Key()] = append(holdsUp[need.Key()], r.ID)
			awaited = append(awaited, need.ID+" ("+need.Standing().Text+")")
		}
		if awaited != nil && r.Task.Run.State == task.Queued {
			shown := *r
			shown.Doing = Gist("waits for " + strings.Join(awaited, ", "))
			runs[i] = &shown
		}
	}
	for i, r := range runs {
		if ids := holdsUp[r.Key()]; ids != nil && r.Need != nil {
			shown := *r
			shown.Need = new(*r.Need)
			shown.Need.HoldsUp = slices.Sorted(slices.Values(ids))
			runs[i] = &shown
		}
	}
}

// awaited lists the dependencies that keep a run from beginning.
func (r *Run) awaited(byKey map[string]*Run) (awaited []*Run) {
	run := r.Task.Run
	if run.Prepared || (run.State != task.Queued && run.State != task.Skipped) {
		return nil
	}
	for _, id := range r.Task.Needs {
		need := byKey[Join(":", r.Lane, id)]
		if need != nil && queue.Awaits(r.Task, need.Task) {
			awaited = append(awaited, need)
		}
	}
	return awaited
}
