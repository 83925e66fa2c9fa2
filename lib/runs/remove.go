package runs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// Remove deletes a run that has ended. clear is called first, while the run cannot be
// started, to remove what lies outside the store or to refuse. If it leaves the task
// landed, the id is remembered, so that running the pipeline again does not repeat it.
func (s Store) Remove(ctx context.Context, id string, clear func(*task.Task) error) (*task.Task, error) {
	t, err := s.Load(id)
	if err != nil || t.Run.Removed {
		return t, cmp.Or(err, s.deleteDir(t))
	}
	busy := func(t *task.Task) error {
		if r := t.Run; r.Finishing() || !r.State.Ended() && (r.Supervised || r.State != task.Blocked) {
			return fault.Fail(fault.Live, "is still %s; stop it first, or pass --force", r.Doing())
		}
		return nil
	}
	if err := busy(t); err != nil {
		return t, err
	}
	lock, err := disk.Acquire(ctx, s.lockPath(id)) // its supervisor may still be leaving
	if err != nil {
		return t, err
	}
	defer lock.Release()
	removed, err := s.Update(id, func(t *task.Task) error {
		abandon(t.Run)
		if err := busy(t); err != nil {
			return err
		}
		t.Run.Removed = true
		return clear(t)
	})
	if err != nil {
		return t, err
	}
	return removed, s.deleteDir(removed)
}

// deleteDir deletes the directory of a run whose record says that it is removed. The record
// of one that has landed is moved to landed/ first.
func (s Store) deleteDir(t *task.Task) error {
	if t == nil {
		return nil
	}
	defer s.announce(t.ID)
	if err := s.DropEnv(t.ID); err != nil {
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
