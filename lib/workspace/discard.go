package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// SetAside moves the workspace of a rung that has failed out of the way, if it has anything that
// saving has not brought home. It returns where that now is, or "".
func SetAside(store runs.Store, t *task.Task) (string, error) {
	r := t.Run
	if !exists(r.Worktree) {
		return "", nil
	}
	if Exists(r) {
		w, err := Open(store, t)
		if err != nil {
			return "", err
		}
		if hasMore, err := w.hasMoreThanSaved(); err != nil || !hasMore {
			return "", err
		}
	}
	aside := asidePath(r, len(r.Discarded))
	return aside, os.Rename(r.Worktree, aside)
}

// hasMoreThanSaved takes an ignored file for a person's if it has changed since the agent's work
// ended. The others are mostly what a build has left.
func (w *Workspace) hasMoreThanSaved() (bool, error) {
	unsaved, err := w.Unsaved()
	if err != nil {
		return false, err
	}
	var workEnded time.Time
	for _, a := range w.run.Attempts {
		if a.Purpose.Works() {
			workEnded = a.Ended
		}
	}
	isPersons := func(name string) bool { return changedSince(filepath.Join(w.run.Worktree, name), workEnded) }
	return len(unsaved.Files) > 0 || len(unsaved.Commits) > 0 || slices.ContainsFunc(unsaved.Ignored, isPersons), nil
}

// asidePath is where the workspace of a run's nth discarded work is, if it was set aside.
func asidePath(r *task.Run, n int) string { return fmt.Sprintf("%s.discarded-%d", r.Worktree, n) }

// Aside lists the workspaces of a run's failed rungs that were set aside, and are still there.
func Aside(r *task.Run) (dirs []string) {
	for i := range r.Discarded {
		if dir := asidePath(r, i+1); exists(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func removeAside(r *task.Run) (err error) {
	for _, dir := range Aside(r) {
		err = errors.Join(err, disk.RemoveAll(dir))
	}
	return err
}

// Discard deletes the workspace of a rung that has failed, so that the next is made at the base. The
// work stays among the run's pins.
func Discard(t *task.Task) error {
	r := t.Run
	if err := StartOver(t, r.BaseCommit); err != nil {
		return err
	}

	// A branch that a person has checked out is still there, and a new workspace would start from it.
	user := git.At(r.Repo)
	tip, err := user.Commit(git.Heads + r.Branch)
	if err != nil || tip == "" || tip == r.BaseCommit {
		return err
	}
	if err := user.Advance(r.Branch, tip, r.BaseCommit); err != nil {
		return fault.Fail(fault.InTheWay, "cannot put %s in %s back to its base for the next rung: %w; check out another branch there", r.Branch, r.Repo, err)
	}
	return nil
}

// discardedPins returns the refs that keep the work of a run's failed rungs.
func discardedPins(t *task.Task) (refs []git.Ref) {
	for i, discarded := range t.Run.Discarded {
		refs = append(refs, git.Ref{Name: fmt.Sprintf("%sdiscarded-%d", pinsOf(t), i+1), Object: discarded.Commit})
	}
	return refs
}
