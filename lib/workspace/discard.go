package workspace

import (
	"fmt"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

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
