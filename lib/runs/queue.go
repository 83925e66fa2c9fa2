package runs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

func (s Store) locked(fn func() error) error { return disk.Locked(s.Home.State("queue.lock"), fn) }

// entry is the name under queue/ of a run that waits to start. Names sort in queue order.
func entry(t *task.Task) string { return fmt.Sprintf("%019d.%s", t.Run.Position, t.ID) }

func entryID(name string) string {
	_, id, _ := strings.Cut(name, ".")
	return id
}

// index makes an entry, durably, in one of the indexes.
func (s Store) index(dir, name string) error {
	path := s.Home.State(dir, name)
	f, err := disk.Open(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	f.Close()
	return disk.SyncDir(filepath.Dir(path))
}

// Create stores a new run, with this process's environment, at the end of the queue. If
// the id has a run already, that one is returned and nothing changes.
func (s Store) Create(t *task.Task) (existing *task.Task, err error) {
	err = s.locked(func() error {
		if existing, err = s.Load(t.ID); !fault.Is(err, fault.NoSuchRun) {
			return err
		}
		t.Run.Position, t.Run.Created = time.Now().UnixNano(), task.Now()
		t.Run.Enter(task.Queued, "")
		if err = s.SaveEnv(t.ID); err == nil {
			err = s.index("queue", entry(t))
		}
		if err == nil {
			err = s.write(t)
		}
		if err != nil {
			_ = os.RemoveAll(s.Dir(t.ID)) // without a record, what is left is no run
		}
		return err
	})
	return existing, err
}

// Change is Update for a change that may give a run something to do: one that leaves it
// queued or waiting, or with its finish due. It sees a dead supervisor as Load does. It
// starts nothing; call Advance for that.
func (s Store) Change(id string, change func(*task.Task) error) (t *task.Task, err error) {
	err = s.locked(func() error {
		t, err = s.Update(id, func(t *task.Task) error {
			if s.orphaned(t) {
				abandon(t.Run)
			}
			if err := change(t); err != nil {
				return err
			}
			dir, name := "queue", entry(t)
			if t.Run.Finishing() {
				dir, name = "live", id
			} else if !t.Run.State.Pending() {
				return nil
			}
			if err := s.keepEnv(id); err != nil {
				return err
			}
			return s.index(dir, name)
		})
		return err
	})
	return t, err
}

// Post stores a message for the worker, and sees to it that the worker gets it: from its
// supervisor, or in a new turn. also, if given, is part of the same change and can veto it.
func (s Store) Post(id string, m task.Message, also func(*task.Task) error) (*task.Task, error) {
	t, err := s.Change(id, func(t *task.Task) error {
		if also != nil {
			if err := also(t); err != nil {
				return err
			}
		}
		r := t.Run
		if r.Post(m); r.State.Ended() || r.State == task.Blocked && !r.Supervised {
			r.Requeue()
		} else if r.Resting() { // at once, so that nobody takes the last turn's end for this one's
			r.Enter(task.Working, "")
		}
		return nil
	})
	if err != nil {
		return t, err
	}
	s.Ring(id)
	if _, err := s.Advance(); err != nil {
		return t, fmt.Errorf("the message is stored, so do not send it again, but the queue cannot move: %w; then run control resume", err)
	}
	return t, nil
}

// Wake makes every waiting run look at its chain again now.
func (s Store) Wake() error {
	entries, err := names(s.Home.State("queue"))
	if err != nil {
		return err
	}
	for _, name := range entries {
		if t, err := s.read(entryID(name)); err != nil || t.Run.State != task.Waiting {
			continue
		}
		_, err := s.Update(entryID(name), func(t *task.Task) error {
			t.Run.WakeAt = time.Time{}
			return nil
		})
		if err != nil {
			return err
		}
	}
	_, err = s.Advance()
	return err
}
