package steer

import (
	"errors"

	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Resume takes up every run that has stopped for a passing cause, and reports each. It starts
// none before all are back in the queue, so that they go in their old order. t is nil in the
// report of a record that cannot be read.
func Resume(q queue.Queue, report func(t *task.Task, err error)) (queue.Outlook, error) {
	for t, err := range q.All() {
		if err != nil {
			report(nil, err)
			continue
		}
		event := resumption(t)
		if event == nil {
			// The queue restarts a stored plan by itself, but it too is work that goes on now.
			if t.Run.Finishing() && !t.Run.Supervised {
				report(t, nil)
			}
			continue
		}

		// Its turn in the queue may be far off, so what it has left running is ended now.
		t.Run.Family.Sweep()
		after, err := q.Record(t.ID, stillStopped, event)
		switch {
		case errors.Is(err, errTakenUp):
		case err != nil:
			report(t, err)
		default:
			report(after, nil)
		}
	}
	if err := q.Review(); err != nil {
		return queue.Outlook{}, err
	}
	return q.Advance()
}

// resumption returns the event that takes a run up again, or nil if it is to stay as it is.
func resumption(t *task.Task) lifecycle.Event {
	switch {
	case !t.Resumable():
		return nil
	case t.Run.State == task.Finished:
		return lifecycle.Plan{Finish: *t.Run.Finish}
	}
	return lifecycle.Retry{}
}

var errTakenUp = errors.New("another command has taken the run up")

func stillStopped(t *task.Task) error {
	if !t.Resumable() {
		return errTakenUp
	}
	return nil
}
