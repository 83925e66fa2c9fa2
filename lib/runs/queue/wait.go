package queue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

const (
	minPoll     = 2 * time.Millisecond
	maxPoll     = 25 * time.Millisecond
	waitAdvance = time.Second
)

// Waiter waits for runs, keeping the queue moving meanwhile.
type Waiter struct {
	Queue Queue
	Until func(*task.Task) bool
	// Done gets each task, with the stored record in it, once Until holds or the record cannot be read.
	Done func(*task.Task, error)
	// Tick, if set, is told about once a second which runs are left and how the queue stands.
	Tick func(left map[string]*task.Task, o Outlook)

	waiting  map[string]*task.Task
	advanced time.Time
	looked   time.Time // at the record of a run that it waits for
}

// Wait deals with tasks as they arrive. When ctx ends first, it returns those that are left.
func (w Waiter) Wait(ctx context.Context, tasks <-chan *task.Task) (left []*task.Task, err error) {
	w.waiting = map[string]*task.Task{}
	watcher := w.Queue.Watch()
	poll := time.NewTimer(minPoll)
	defer poll.Stop()
	for (tasks != nil || len(w.waiting) > 0) && ctx.Err() == nil && err == nil {
		// A later stage of a pipeline may have no task for hours, and then it need not wake.
		var polls <-chan time.Time
		if len(w.waiting) > 0 {
			polls = poll.C
		}
		select {
		case t, open := <-tasks:
			if !open {
				tasks = nil
				continue
			}
			w.waiting[t.ID] = t
			w.look(t.ID)
		case <-polls:
			err = w.poll(watcher)
			poll.Reset(w.pause())
		case <-ctx.Done():
		}
	}
	return slices.SortedFunc(maps.Values(w.waiting), runs.OldestFirst), err
}

// pause grows while the runs are quiet. A run changes in bursts, and its end is the last change of one.
func (w *Waiter) pause() time.Duration {
	return min(minPoll+time.Since(w.looked)/20, maxPoll)
}

func (w *Waiter) poll(watcher *runs.Watcher) error {
	ids, all := watcher.Poll()
	if all {
		ids = slices.Sorted(maps.Keys(w.waiting))
	}
	for _, id := range ids {
		w.look(id)
	}
	if all {
		w.review()
	}
	if len(w.waiting) == 0 || time.Since(w.advanced) < waitAdvance {
		return nil
	}
	outlook, err := w.Queue.Advance()
	if err == nil && w.Tick != nil {
		w.Tick(w.waiting, outlook)
	}
	w.advanced = time.Now()
	return err
}

// review files the runs that wait for others once more. A supervisor that an earlier release
// started, and that is still at work, leaves no word when its run ends.
func (w *Waiter) review() {
	for id, t := range w.waiting {
		if len(t.Needs) > 0 && !t.Run.Supervised {
			_ = w.Queue.refile(id) // The next Advance meets the same error, and reports it.
		}
	}
}

func (w *Waiter) look(id string) {
	last, ok := w.waiting[id]
	if !ok {
		return
	}
	w.looked = time.Now()
	t, err := w.Queue.Load(id)
	if err != nil {
		t = last
	}
	t.Carry(last)
	w.waiting[id] = t
	if err != nil || w.Until(t) {
		delete(w.waiting, id)
		w.Done(t, err)
	}
}

// Await waits until a condition holds of one run, and returns its record.
func (q Queue) Await(ctx context.Context, id string, until func(*task.Task) bool) (*task.Task, error) {
	t, err := q.Load(id)
	if err != nil {
		return nil, err
	}
	one := make(chan *task.Task, 1)
	one <- t
	close(one)
	done := func(got *task.Task, loadErr error) { t, err = got, loadErr }
	left, waitErr := Waiter{Queue: q, Until: until, Done: done}.Wait(ctx, one)
	if len(left) > 0 {
		t = left[0]
	}
	if err == nil && !until(t) {
		err = cmp.Or(waitErr, context.Cause(ctx))
	}
	return t, err
}
