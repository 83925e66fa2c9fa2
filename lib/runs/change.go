package runs

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Create stores a new run, with this process's environment, at the end of the queue. If the id
// has a run already, that one is returned and nothing changes.
func (s Store) Create(t *task.Task) (existing *task.Task, err error) {
	err = disk.Locked(s.recordLockPath(t.ID), func() error {
		existing, err = s.Load(t.ID)
		if !fault.Is(err, fault.NoSuchRun) {
			return err
		}
		err := s.create(t)
		if err != nil {
			_ = os.RemoveAll(s.Dir(t.ID)) // Without a record, what is left is no run.
		}
		return err
	})
	return existing, err
}

func (s Store) create(t *task.Task) error {
	if err := lifecycle.Apply(t, lifecycle.Submit{At: time.Now()}); err != nil {
		return err
	}
	if err := s.SaveEnv(t.ID); err != nil {
		return err
	}
	if err := s.markChanged(t.ID); err != nil {
		return err
	}
	return s.write(t)
}

// Record applies events to a run in one durable write, leaves word for the queue, and rings the
// run's supervisor. It starts nothing: queue.Queue.Apply is Record and then that.
//
// first, if given, sees the run under the same lock. It may refuse, and may change what Update
// may. After any refusal nothing is written.
func (s Store) Record(id string, first func(*task.Task) error, events ...lifecycle.Event) (*task.Task, error) {
	t, err := s.rewrite(id, func(t *task.Task) error {
		s.noteDeaths(t)
		if first != nil {
			if err := outsideLifeCycle(t, first); err != nil {
				return err
			}
		}
		for _, e := range events {
			if err := lifecycle.Apply(t, e); err != nil {
				return err
			}
		}
		if err := s.keepEnv(t); err != nil {
			return err
		}
		return s.markChanged(id)
	})
	if err == nil {
		s.Bell(id).Ring()
	}
	return t, err
}

// Update changes a part of a record that is no part of its life cycle, such as its history or
// its progress. If change fails, nothing is written.
func (s Store) Update(id string, change func(*task.Task) error) (*task.Task, error) {
	return s.rewrite(id, func(t *task.Task) error { return outsideLifeCycle(t, change) })
}

// rewrite is a durable read-modify-write, with no other writer in between.
func (s Store) rewrite(id string, change func(*task.Task) error) (t *task.Task, err error) {
	// Taking the lock would create the run's directory.
	if _, err := os.Stat(s.recordPath(id)); err != nil {
		if _, err := s.Read(id); err != nil {
			return nil, err
		}
		return nil, fault.Refuse(fault.Removed, "%s has landed and been removed; use spawn --again for a new run", id)
	}
	var before newsworthy
	err = disk.Locked(s.recordLockPath(id), func() error {
		if t, err = s.Read(id); err != nil {
			return err
		}
		before = newsOf(t)
		if err := change(t); err != nil {
			return err
		}
		return s.write(t)
	})
	if err == nil {
		s.notify(t, newsOf(t).since(before))
	}
	return t, err
}

// lifeCycle is the part of a record that only an event may change.
type lifeCycle struct {
	state      task.State
	supervised bool
	step       task.Standing
	finishing  bool
	position   int64
	audit      *task.Audit
	landed     *task.Landed
}

func lifeCycleOf(t *task.Task) lifeCycle {
	r := t.Run
	return lifeCycle{r.State, r.Supervised, r.Step, r.Finishing(), r.Position, t.Audit, t.Landed}
}

func outsideLifeCycle(t *task.Task, change func(*task.Task) error) error {
	before := lifeCycleOf(t)
	if err := change(t); err != nil {
		return err
	}
	if lifeCycleOf(t) != before {
		return fmt.Errorf("the life cycle of %s was changed without an event, which is a bug in fleetkit; please report it", t.ID)
	}
	return nil
}

// A Change is word that a run's record has changed, and that the queue has yet to look at it.
// It is a file that is made before the record is written, so a crash can leave only a spare one.
type Change struct {
	ID   string
	name string
}

// markChanged needs the record's lock. It links to that file, since a new one costs ext4 up to 2 ms.
func (s Store) markChanged(id string) error {
	return disk.Link(s.recordLockPath(id), s.Home.State("changed", rand.Text()+"."+id))
}

// Changes lists the changes that are outstanding.
func (s Store) Changes() ([]Change, error) {
	names, err := disk.Names(s.Home.State("changed"))
	var changes []Change
	for _, name := range names {
		_, id, _ := strings.Cut(name, ".")
		changes = append(changes, Change{id, name})
	}
	return changes, err
}

// Handle calls act, which is to read the run's record, and then forgets the change. While a
// writer has the record, the change may be yet to come, so it is kept for the next time.
func (s Store) Handle(c Change, act func(id string) error) error {
	unwritten := disk.Held(s.recordLockPath(c.ID))
	if err := act(c.ID); err != nil || unwritten {
		return err
	}
	return disk.Remove(s.Home.State("changed", c.name))
}
