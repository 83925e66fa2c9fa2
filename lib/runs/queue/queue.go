// Package queue decides which run starts when. It has no process of its own: whatever may have let
// a run start then calls Advance, which is idempotent.
//
// A run's record is the truth. So that nothing has to read them all, each run that is not at
// rest has an entry, an empty file, in the index for what it waits for (see filing.go). An entry
// is only a hint: the record is read before anything is done, and a stale entry is dropped then.
//
// Advance files runs and reserves slots under the queue's lock, by today's settings. What may be
// slow comes after it has let go: ending leftover processes, starting supervisors, and tmux.
package queue

import (
	"fmt"

	"fleetkit/lib/disk"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Queue is the runs of one home, with the means to move them.
type Queue struct {
	runs.Store

	// Launch starts the supervisor of a run, and gives it the run's lock. It defaults to a new process.
	Launch func(*task.Task, *disk.Lock) error
}

// Stalled is the error for an event that is on the record, though the queue could not act on it.
type Stalled struct{ Err error }

func (s Stalled) Error() string {
	return fmt.Sprintf("that is stored, but the queue cannot move: %v; then run control resume", s.Err)
}

func (s Stalled) Unwrap() error { return s.Err }

// Stored reports whether an event is on the record, given the error from Apply.
func Stored(err error) bool {
	_, stalled := err.(Stalled) //nolint:errorlint // Apply does not wrap it.
	return err == nil || stalled
}

// Apply is how anything happens to a run. It writes the events to the record, rings the run's
// supervisor, files the run and those that need it, and starts whatever can start.
func (q Queue) Apply(id string, events ...lifecycle.Event) (*task.Task, error) {
	return q.ApplyAfter(id, nil, events...)
}

// ApplyAfter is Apply with a first step under the record's lock, as in runs.Store.Record.
func (q Queue) ApplyAfter(id string, first func(*task.Task) error, events ...lifecycle.Event) (*task.Task, error) {
	t, err := q.Record(id, first, events...)
	if err != nil {
		return t, err
	}
	if _, err := q.Advance(); err != nil {
		return t, Stalled{err}
	}
	return t, nil
}

func (q Queue) locked(fn func() error) error { return disk.Locked(q.Home.State("queue.lock"), fn) }
