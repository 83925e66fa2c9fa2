package runs

import (
	"context"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Stop ends a run and returns once nothing of it is running. Its work is kept. A run that
// has finished, failed or been skipped stays as it is.
func (s Store) Stop(ctx context.Context, id string) (*task.Task, error) {
	t, err := s.Load(id)
	if err != nil || t.Run.Removed {
		return t, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 12*proc.Grace, fault.TryLater(fault.Stopping,
		"its supervisor has not answered within %s; the stop stays on the record, so look again later", 12*proc.Grace))
	defer cancel()
	// A supervisor that dies meanwhile leaves the second pass to do its work.
	for range 2 {
		if t, err = s.Change(id, requestStop); err != nil || !t.Run.Supervised {
			break
		}
		s.Ring(id)
		if t, err = s.Await(ctx, id, func(t *task.Task) bool { return !t.Run.Supervised || !t.Run.Stop }); err != nil {
			break
		}
	}
	if err != nil {
		return t, err
	}
	if left := t.Run.Family.Sweep(); len(left) > 0 {
		return t, fault.Fail(fault.Survivors, "processes %v outlived SIGKILL; look at them with ps", left)
	}
	_, err = s.Advance()
	return t, err
}

func requestStop(t *task.Task) error {
	r := t.Run
	if r.Stop = r.Supervised; r.Finishing() && !r.Supervised {
		r.Finish.Due = false
	}
	if r.State.Pending() || !r.Supervised && (r.State == task.Lost || !r.State.Ended()) {
		r.Enter(task.Stopped, "")
		r.WakeAt = time.Time{}
	}
	return nil
}
