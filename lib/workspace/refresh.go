package workspace

import (
	"fmt"
	"path/filepath"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
)

// MoveOnto moves the run's own changes, which are saved, onto a tip of its target. Nothing that the
// target has dropped comes with them. If they conflict with it, the error is a git.Conflict and
// nothing has changed.
func (w *Workspace) MoveOnto(tip string) (Saved, error) {
	// That is worked out in another clone, so that a crash cannot leave the workspace halfway.
	dir := filepath.Join(w.state, "refresh")
	if err := disk.RemoveAll(dir); err != nil {
		return Saved{}, err
	}
	defer func() { _ = disk.RemoveAll(dir) }() // The next refresh tries again.
	scratch, err := w.user.Clone(dir, w.recorded())
	if err != nil {
		return Saved{}, err
	}
	moved, err := w.carry(scratch, tip)
	if err != nil {
		return Saved{}, err
	}
	if err := w.user.Take(scratch, moved, tip); err != nil {
		return Saved{}, err
	}
	if err := setRefs(w.task, pins(w.task, tip)); err != nil {
		return Saved{}, err
	}
	return Saved{Commit: moved, Base: tip}, w.moveTo(moved, w.clone.Follow)
}

// carry puts a checkout of the work onto tip. It keeps the worker's commits apart where it can.
func (w *Workspace) carry(scratch git.Repo, tip string) (string, error) {
	base := w.run.BaseCommit
	if replayed, err := scratch.Replay(base, tip, w.user); err != nil {
		return "", err
	} else if replayed {
		return scratch.Commit("HEAD")
	}
	standIn, err := scratch.StandIn(base, tip)
	if err != nil {
		return "", err
	}
	merged, err := scratch.Merge(standIn, w.mergeMessage(tip), w.user)
	if err != nil || standIn == tip {
		return merged, err
	}
	return scratch.Transplant(standIn, tip, w.user)
}

func (w *Workspace) mergeMessage(tip string) string {
	return fmt.Sprintf("Merge %.12s into %s", tip, w.run.Branch)
}
