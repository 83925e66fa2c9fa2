package workspace

import (
	"cmp"
	"slices"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// pinsOf is where the user's repository has a ref for each commit that a run borrows.
func pinsOf(t *task.Task) string { return "refs/fleet/pins/" + t.ID + "/" }

func pins(t *task.Task, commits ...string) (refs []git.Ref) {
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		refs = append(refs, git.Ref{Name: pinsOf(t) + commit, Object: commit})
	}
	return refs
}

// UpstreamRef is where a run keeps the tip of its upstream, once it has been moved onto that.
func UpstreamRef(t *task.Task) string { return pinsOf(t) + "upstream" }

// PinBase keeps the base of a run that may wait in the queue while the user rewrites its branch.
func PinBase(t *task.Task) error { return git.At(t.Run.Repo).SetRefs(pins(t, t.Run.BaseCommit)...) }

// Unpin lets go of all that a run has borrowed.
func Unpin(t *task.Task) error {
	refs, err := git.At(t.Run.Repo).Refs(pinsOf(t))
	if err != nil {
		return err
	}
	for i := range refs {
		refs[i].Object = ""
	}
	return setRefs(t, refs)
}

// setRefs changes a run's own refs in the user's repository. Git waits a moment for a lock on one,
// so a lock that is still there is that of a git that was killed.
func setRefs(t *task.Task, refs []git.Ref) error {
	user := git.At(t.Run.Repo)
	if user.SetRefs(refs...) == nil {
		return nil
	}
	if err := unlockRefs(t); err != nil {
		return err
	}
	return user.SetRefs(refs...)
}

func unlockRefs(t *task.Task) error {
	return git.At(t.Run.Repo).UnlockRefs(git.Heads+t.Run.Branch, pinsOf(t))
}

// UpdateTarget brings the workspace's copy of the branch that the work is for, and of its origin, up to date.
func (w *Workspace) UpdateTarget() error {
	if w.run.Into == "" || w.clone.IsLinked() {
		return nil
	}
	target, origin := git.Heads+w.run.Into, git.Origin+w.run.Into
	copies, err := w.clone.Refs(target, origin)
	if err != nil {
		return err
	}
	atHome, err := w.refsAtHome(copies)
	if err != nil {
		return err
	}

	var moves []git.Ref
	var kept []string
	for _, name := range []string{target, origin} {
		tip, copied := objectOf(atHome, name), objectOf(copies, name)
		isCheckedOut := slices.ContainsFunc(copies, func(ref git.Ref) bool { return ref.Name == name && ref.Current })
		movedByAgent := copied != "" && objectOf(atHome, pinsOf(w.task)+copied) == ""
		if tip == "" || tip == copied || isCheckedOut {
			continue
		}
		if movedByAgent {
			behind, err := w.clone.Contains(tip, copied)
			switch {
			case err != nil:
				return err
			case behind:
			case name == origin:
				continue // The agent has fetched what the user has not.
			default:
				moves = append(moves, git.Ref{Name: git.Heads + "left-behind-" + copied[:12], Object: copied})
			}
		}
		moves = append(moves, git.Ref{Name: name, Object: tip})
		kept = append(kept, tip)
	}
	if err := setRefs(w.task, pins(w.task, kept...)); err != nil {
		return err
	}
	if len(moves) == 0 {
		return nil
	}
	return cmp.Or(w.clone.TakeShallow(w.user), w.clone.SetRefs(moves...))
}

// copyInStrays makes a workspace independent of commits that its agent has come to refer to, by a
// fetch, a branch or a stash, and that nothing at home is sure to keep.
func (w *Workspace) copyInStrays(v view, work string) error {
	kept := []string{work}
	for _, ref := range v.atHome {
		if ref.Name == pinsOf(w.task)+ref.Object {
			kept = append(kept, ref.Object)
		}
	}
	isStray := func(ref git.Ref) bool {
		return ref.Name != git.Heads+w.run.Branch && !slices.Contains(kept, ref.Object)
	}
	if w.clone.IsLinked() || !slices.ContainsFunc(v.inClone, isStray) {
		return nil
	}
	return w.clone.CopyIn(kept)
}
