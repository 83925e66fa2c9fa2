// Package steer carries out what a person asks of a run: to stop, to take a message, to end its
// turn, to change its agent or to go on. Each request is on the record before anything acts on
// it, so it holds whoever dies next. What is left here is waiting to see it done.
package steer

import (
	"context"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

const stopLimit = 12 * proc.Grace

// Stop ends a run and returns once nothing of it is running. Its work is kept. A run that
// has finished, failed or been skipped stays as it is.
func Stop(ctx context.Context, q queue.Queue, id string) (*task.Task, error) {
	t, err := q.Load(id)
	if err != nil || t.Run.Removed {
		return t, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, stopLimit, fault.TryLater(fault.Stopping,
		"its supervisor has not answered within %s; the stop stays on the record, so look again later", stopLimit))
	defer cancel()
	t, stalled := q.Apply(id, lifecycle.Stop{})
	if !queue.Stored(stalled) {
		return t, stalled
	}
	if t.Run.Stop {
		if t, err = q.Await(ctx, id, func(t *task.Task) bool { return !t.Run.Stop }); err != nil {
			return t, err
		}
	}

	// A supervisor that has died has left its processes behind. A live one is of a later start.
	if t.Run.Supervised {
		return t, stalled
	}
	if left := t.Run.Family.Sweep(); len(left) > 0 {
		return t, fault.Fail(fault.Survivors, "processes %v outlived SIGKILL; look at them with ps", left)
	}
	_, err = q.Advance()
	return t, err
}
