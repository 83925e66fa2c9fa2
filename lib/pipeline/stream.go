package pipeline

import (
	"context"
	"slices"
	"sync"

	"fleetkit/lib/audit"
	"fleetkit/lib/fault"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Report hears what has become of a task. It is not called for one that an interruption cut short.
type Report func(before, after *task.Task, err error)

// SideBySide drives each task as its work ends, with at most jobs steps in progress. A task that
// waits for its worker takes no slot.
func (d Driver) SideBySide(ctx context.Context, tasks <-chan *task.Task, jobs int, plan Plan, report Report) error {
	d.slots = make(chan struct{}, jobs)
	var drives sync.WaitGroup
	defer drives.Wait()
	drive := func(t *task.Task, _ error) {
		drives.Go(func() {
			if after, err := d.Drive(ctx, t, plan); ctx.Err() == nil {
				report(t, after, err)
			}
		})
	}
	_, err := queue.Waiter{Queue: d.Queue, Until: audit.AtRest, Done: drive}.Wait(ctx, tasks)
	return err
}

// InOrder drives one task at a time. One whose dependency has not landed is put off, since that
// may be further down the input.
func (d Driver) InOrder(ctx context.Context, tasks <-chan *task.Task, plan func(*task.Task) Plan, report Report) {
	moreToCome := true
	try := func(t *task.Task) (reported bool) {
		after, err := d.Drive(ctx, t, plan(t))
		tooEarly := moreToCome && fault.Is(err, fault.NeedsUnlanded)
		if tooEarly || ctx.Err() != nil {
			return false
		}
		report(t, after, err)
		return true
	}
	var early []*task.Task
	for t := range tasks {
		if !try(t) {
			early = append(early, t)
			continue
		}

		// Each landing may free a task that frees another.
		for before := -1; before != len(early); {
			before = len(early)
			early = slices.DeleteFunc(early, try)
		}
	}
	moreToCome = false
	for _, t := range early {
		try(t)
	}
}
