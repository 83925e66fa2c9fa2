package runs

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/task"
)

// The file of changes names each record as it is written. By following it, a command can
// wait on ten thousand runs for the price of looking at one file.
const maxChanges = 1 << 20

func (s Store) changesPath() string { return s.Home.State("changes") }

// announce may fail: the record is safe, and a watcher looks at everything now and then.
func (s Store) announce(id string) {
	if info, err := os.Stat(s.changesPath()); err == nil && info.Size() > maxChanges {
		_ = disk.Write(s.changesPath(), nil, disk.PrivateFile)
	}
	_ = disk.AppendLine(s.changesPath(), []byte(id), false)
}

// Watcher tells which records have changed. It changes nothing.
type Watcher struct {
	store             Store
	file              os.FileInfo
	offset            int64
	probed, rescanned time.Time
}

// Watch returns a Watcher of the changes from now on.
func (s Store) Watch() *Watcher {
	w := &Watcher{store: s, rescanned: time.Now()}
	if info, err := os.Stat(s.changesPath()); err == nil {
		w.file, w.offset = info, info.Size()
	}
	return w
}

// Poll returns the runs that may have changed, been removed or lost their supervisor since
// the last call. When all is true, any run may have.
func (w *Watcher) Poll() (ids []string, all bool) {
	s := w.store
	if info, err := os.Stat(s.changesPath()); err == nil {
		if w.file != nil && (!os.SameFile(w.file, info) || info.Size() < w.offset) {
			w.offset, all = 0, true
		}
		if w.file = info; info.Size() > w.offset {
			w.offset, _ = disk.ReadLines(s.changesPath(), w.offset, func(id []byte) error {
				ids = append(ids, string(id))
				return nil
			})
		}
	}
	if time.Since(w.probed) > time.Second/2 {
		w.probed = time.Now()
		live, _ := names(s.Home.State("live"))
		ids = append(ids, slices.DeleteFunc(live, func(id string) bool { return disk.Held(s.lockPath(id)) })...)
	}
	if all = all || time.Since(w.rescanned) > time.Minute; all {
		w.rescanned = time.Now()
	}
	slices.Sort(ids)
	return slices.Compact(ids), all
}

// Waiter waits for runs, keeping the queue moving meanwhile.
type Waiter struct {
	Store Store
	Until func(*task.Task) bool
	// Done gets each task, with the stored record in it, once Until holds or the record cannot be read.
	Done func(*task.Task, error)
	// Tick, if set, is told about once a second which runs are left and how the queue stands.
	Tick func(left map[string]*task.Task, o Outlook)
}

// Wait deals with tasks as they arrive. When ctx ends first, it returns those that are left.
func (w Waiter) Wait(ctx context.Context, tasks <-chan *task.Task) (left []*task.Task, err error) {
	watcher, waiting := w.Store.Watch(), map[string]*task.Task{}
	look := func(id string) {
		last, ok := waiting[id]
		if !ok {
			return
		}
		t, err := w.Store.Load(id)
		if err != nil {
			t = last
		}
		t.Carry(last)
		if waiting[id] = t; err != nil || w.Until(t) {
			delete(waiting, id)
			w.Done(t, err)
		}
	}
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for advanced := (time.Time{}); (tasks != nil || len(waiting) > 0) && ctx.Err() == nil && err == nil; {
		select {
		case t, ok := <-tasks:
			if !ok {
				tasks = nil
				continue
			}
			waiting[t.ID] = t
			look(t.ID)
		case <-poll.C:
			ids, all := watcher.Poll()
			if all {
				ids = slices.Sorted(maps.Keys(waiting))
			}
			for _, id := range ids {
				look(id)
			}
			if len(waiting) > 0 && time.Since(advanced) > time.Second {
				var o Outlook
				if o, err = w.Store.Advance(); err == nil && w.Tick != nil {
					w.Tick(waiting, o)
				}
				advanced = time.Now()
			}
		case <-ctx.Done():
		}
	}
	return slices.SortedFunc(maps.Values(waiting), oldestFirst), err
}

// Await waits until a condition holds of one run, and returns its record.
func (s Store) Await(ctx context.Context, id string, until func(*task.Task) bool) (t *task.Task, err error) {
	if t, err = s.Load(id); err != nil {
		return nil, err
	}
	one := make(chan *task.Task, 1)
	one <- t
	close(one)
	left, waitErr := Waiter{Store: s, Until: until, Done: func(got *task.Task, loadErr error) { t, err = got, loadErr }}.Wait(ctx, one)
	if len(left) > 0 {
		t = left[0]
	}
	if err == nil && !until(t) {
		err = cmp.Or(waitErr, context.Cause(ctx))
	}
	return t, err
}
