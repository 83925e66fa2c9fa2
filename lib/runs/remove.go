package runs

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/ledger"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Remove deletes a run that is over. clear is called first, while the run cannot be started,
// to remove what lies outside the store or to refuse. It returns the landing that it has found,
// if the record lacks one. The id of a landed task is remembered, so that running the pipeline
// again does not repeat it.
func (s Store) Remove(ctx context.Context, id string, clear func(*task.Task) (*task.Landed, error)) (*task.Task, error) {
	t, err := s.Load(id)
	if err != nil {
		return nil, err
	}
	if t.Run.Removed {
		return t, s.deleteDir(t)
	}
	if err := Busy(t); err != nil {
		return t, err
	}

	// Its supervisor may still be leaving.
	lock, err := disk.Acquire(ctx, s.supervisorLockPath(id))
	if err != nil {
		return t, err
	}
	defer lock.Release()
	removed, err := s.rewrite(id, func(t *task.Task) error { return s.clearAway(t, clear) })
	if err != nil {
		return t, err
	}
	return removed, errors.Join(s.bookRest(removed), s.deleteDir(removed))
}

// bookRest gives the ledger what a run's attempts had spent when they were cut off. The run's next start
// would have done that, and there will be none.
func (s Store) bookRest(t *task.Task) (err error) {
	for _, a := range t.Run.Attempts {
		if a.Unbooked.Tokens() > 0 || a.Unbooked.USD != nil {
			entry := ledger.Entry{Kind: ledger.Attempt, Task: t.ID, Purpose: a.Purpose, Harness: a.Harness, Model: a.Model, Role: a.Role, Usage: a.Unbooked}
			err = errors.Join(err, ledger.Append(s.Home, entry))
		}
	}
	return err
}

// Busy says why a run cannot be removed yet, or returns nil.
func Busy(t *task.Task) error {
	if t.Run.Over() {
		return nil
	}
	return fault.Fail(fault.Live, "is still %s; stop it first, or pass --force", t.Run.Doing())
}

func (s Store) clearAway(t *task.Task, clear func(*task.Task) (*task.Landed, error)) error {
	// The supervisor's lock is ours, so one that the record claims has died.
	if t.Run.Supervised {
		if err := lifecycle.Apply(t, lifecycle.Lose{Why: "its supervisor died"}); err != nil {
			return err
		}
	}
	if err := Busy(t); err != nil {
		return err
	}
	landed, err := clear(t)
	if err != nil {
		return err
	}
	if landed != nil {
		if err := lifecycle.Apply(t, lifecycle.Land{Landed: *landed}); err != nil {
			return err
		}
	}
	if err := lifecycle.Apply(t, lifecycle.Remove{}); err != nil {
		return err
	}
	return s.markChanged(t.ID)
}

// deleteDir deletes the directory of a run whose record says that it is removed. The record
// of one that has landed is moved to landed/ first.
func (s Store) deleteDir(t *task.Task) error {
	defer s.Announce(t.ID)
	if err := s.DropEnv(t.ID); err != nil {
		return err
	}
	if err := disk.RemoveAll(confine.Temps(s.Home, t.ID)); err != nil {
		return err
	}
	if kept := s.landedPath(t.ID); t.Landed != nil {
		if err := disk.MkdirAll(filepath.Dir(kept)); err != nil {
			return err
		}
		if err := os.Rename(s.recordPath(t.ID), kept); err != nil && !os.IsNotExist(err) {
			return err
		}
		if err := disk.SyncDir(filepath.Dir(kept)); err != nil {
			return err
		}
	}
	return disk.RemoveAll(s.Dir(t.ID))
}

// RecordRemoved is Record for a run of which only the memory of its landing is left.
func (s Store) RecordRemoved(id string, first func(*task.Task) error, e lifecycle.Event) (t *task.Task, err error) {
	err = disk.Locked(s.Home.State("landed.lock"), func() error {
		if t, err = s.Read(id); err != nil {
			return err
		}
		if err := first(t); err != nil {
			return err
		}
		if err := lifecycle.Apply(t, e); err != nil {
			return err
		}
		return s.writeTo(s.landedPath(id), t)
	})
	return t, err
}
