package pipeline

import (
	"context"
	"sync"

	"fleetkit/lib/audit"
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
