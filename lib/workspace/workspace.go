// Package workspace is where a run's agent works: a clone of its own, which borrows the objects of
// the user's repository and shares nothing else with it.
//
// The work is copied home, onto the run's branch in the user's repository. That branch and the
// run's pins keep every borrowed commit from the user's garbage collection; whatever else the agent
// comes to refer to is copied in. Only sound work is taken: Save says what the worker must put right.
//
// A run that the first release made works in a linked worktree, whose branch is the one at home.
// The same steps hold for it, and find nothing to copy.
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// Workspace is a run's checkout, as its record was when it was opened.
type Workspace struct {
	task *task.Task
	run  *task.Run

	clone git.Repo
	user  git.Repo
	state string // the run's directory in the home, which its agent has no business in
}

// Exists reports whether a run has its workspace, and git still knows that.
func Exists(r *task.Run) bool { return git.At(r.Worktree).IsBorrowed() }

// CheckPlace says so if a run's repository or home is no longer where its record and its clone look for it.
func CheckPlace(store runs.Store, t *task.Task) error {
	r := t.Run
	if !exists(r.Repo) {
		return fault.Fail(fault.Moved, "its repository is no longer at %s; move it back, or put a link there that leads to it", r.Repo)
	}
	if here := store.Home.State("worktrees", t.ID); !exists(r.Worktree) && exists(here) {
		was := filepath.Dir(filepath.Dir(filepath.Dir(r.Worktree)))
		return fault.Fail(fault.Moved, "its home was at %s when it began; move that back, or put a link there that leads to %s", was, store.Home.Dir)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Open returns a run's workspace. Our git calls there are confined as its agent is.
func Open(store runs.Store, t *task.Task) (*Workspace, error) {
	if err := CheckPlace(store, t); err != nil {
		return nil, err
	}
	if !Exists(t.Run) {
		return nil, fmt.Errorf("%s is no longer a git worktree", t.Run.Worktree)
	}
	user := git.At(t.Run.Repo)
	policy := confine.For(store.Home, t, t.Run.Worktree)
	clone, err := git.At(t.Run.Worktree).Wrapped(policy.Wrap).Guarded(user)
	return &Workspace{task: t, run: t.Run, clone: clone, user: user, state: store.Dir(t.ID)}, err
}

// Create makes a run's workspace, in place of whatever is there. If the run's branch exists, it may
// hold work, and the workspace starts from it.
func Create(t *task.Task) error {
	r := t.Run
	user := git.At(r.Repo)
	if _, err := os.Lstat(r.Worktree); err == nil || r.Prepared {
		if err := user.RemoveWorktree(r.Worktree); err != nil {
			return err
		}
	}
	if err := disk.MkdirAll(filepath.Dir(r.Worktree)); err != nil {
		return err
	}

	// Only the tags of the base's history are given, since its pin keeps their commits too.
	var tip string
	var known, refs []git.Ref
	var tipErr, knownErr, tagsErr error
	git.SideBySide(
		func() { tip, tipErr = user.Tip(r.Branch) },
		func() { known, knownErr = user.Refs(append(targetRefs(r), git.Origin+"HEAD")...) },
		func() { refs, tagsErr = user.Refs("--merged", r.BaseCommit, git.Tags) })
	if err := cmp.Or(tipErr, knownErr, tagsErr); err != nil {
		return err
	}
	start := cmp.Or(tip, r.Commit, r.BaseCommit)

	kept := []string{r.BaseCommit}
	for _, ref := range known {
		isCopied := ref.Name == git.Heads+r.Into || ref.Name == git.Origin+r.Into
		if isCopied {
			kept = append(kept, ref.Object)
		}
		if isCopied || ref.Target == git.Origin+r.Into {
			refs = append(refs, ref)
		}
	}
	atHome := append(pins(t, kept...), git.Ref{Name: git.Heads + r.Branch, Object: start})
	_, err := user.CloneForWork(r.Worktree, r.Branch, start, refs, func() error { return setRefs(t, atHome) })
	return err
}

// Repair gives a workspace its repository again, after its agent has deleted or replaced that. The
// files stay as they are. It reports whether there was anything to repair.
func Repair(t *task.Task) (bool, error) {
	r := t.Run
	if Exists(r) || !exists(r.Worktree) {
		return false, nil
	}

	// A run with no pins is from the first release, and its repository is the user's.
	if pinned, err := git.At(r.Repo).Refs(pinsOf(t)); err != nil || len(pinned) == 0 {
		return false, err
	}
	spare := t.Clone()
	spare.Run.Worktree = r.Worktree + ".repair"
	if err := Create(spare); err != nil {
		return false, err
	}
	dotGit := filepath.Join(r.Worktree, ".git")
	aside := fmt.Sprintf("%s.damaged-%d", r.Worktree, task.Now().Unix())
	if err := os.Rename(dotGit, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := os.Rename(filepath.Join(spare.Run.Worktree, ".git"), dotGit); err != nil {
		return false, err
	}
	return true, disk.RemoveAll(spare.Run.Worktree)
}

// StartOver makes a run that has done no work start from another base.
func StartOver(t *task.Task, base string) error {
	if err := removePresent(t); err != nil {
		return err
	}
	return setRefs(t, append(pins(t, base), discardedPins(t)...))
}

// objectOf returns what the ref of that name is at, or "".
func objectOf(refs []git.Ref, name string) string {
	for _, ref := range refs {
		if ref.Name == name {
			return ref.Object
		}
	}
	return ""
}

// Remove deletes a run's workspaces, its pins and its branch. A branch that a person has checked out stays.
func Remove(t *task.Task) error {
	if err := removeAside(t.Run); err != nil {
		return err
	}
	return removePresent(t)
}

// removePresent is Remove, but leaves the workspaces that were set aside.
func removePresent(t *task.Task) error {
	r := t.Run
	user := git.At(r.Repo)
	if err := user.RemoveWorktree(r.Worktree); err != nil {
		return err
	}
	tip, err := user.Tip(r.Branch)
	if err != nil {
		return err
	}
	if err := Unpin(t); err != nil {
		return err
	}
	if tip != "" {
		user.Tidy(r.Branch, tip)
	}
	return nil
}

// locked runs fn while no other process of ours changes the workspace.
func (w *Workspace) locked(fn func() error) error {
	return disk.Locked(filepath.Join(w.state, "workspace.lock"), fn)
}

// Recover clears what a killed git has left, in the workspace and on the run's refs at home. The
// caller must know that no agent is working there.
func (w *Workspace) Recover() error {
	return w.locked(func() error {
		if err := errors.Join(w.clone.Unlock(), unlockRefs(w.task)); err != nil {
			return err
		}
		return w.undoCutMerge()
	})
}

// BlockPushes makes a push fail in the submodules that a setup has fetched, as it does in the workspace.
func (w *Workspace) BlockPushes() error { return w.clone.BlockPushesInSubmodules() }

// Leftovers lists what is in the workspace now and is not committed.
func (w *Workspace) Leftovers() (git.Leftovers, error) { return w.clone.Leftovers() }

// Fingerprint changes whenever the work does.
func (w *Workspace) Fingerprint() (string, error) { return w.clone.Fingerprint(w.run.Leftovers) }

// Diff returns the patch from the run's base to its files as they are now, committed or not.
func (w *Workspace) Diff(read git.Reading) (string, error) {
	now, err := w.clone.Snapshot(w.run.BaseCommit, w.run.Leftovers)
	if err != nil {
		return "", err
	}
	return read(w.clone, w.run.BaseCommit, now)
}

// ChangedFiles lists the files that differ from the run's base, committed or not.
func (w *Workspace) ChangedFiles() ([]string, error) {
	files, err := w.clone.Uncommitted(w.run.Leftovers)
	if err != nil {
		return nil, err
	}
	committed, err := w.clone.Changes(w.run.BaseCommit, "HEAD")
	for _, c := range committed {
		files = append(files, c.Path)
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

// refsAtHome looks the run's branch and its target up in the user's repository. With them come the
// pins of its base, of the merges that it was asked for, and of what the given refs of its clone are at.
func (w *Workspace) refsAtHome(inClone []git.Ref) ([]git.Ref, error) {
	borrowed := []string{w.run.BaseCommit}
	for _, m := range w.run.Messages {
		if m.Merge != "" {
			borrowed = append(borrowed, m.Merge)
		}
	}
	for _, ref := range inClone {
		borrowed = append(borrowed, ref.Object)
	}
	names := append(targetRefs(w.run), git.Heads+w.run.Branch)
	for _, pin := range pins(w.task, borrowed...) {
		names = append(names, pin.Name)
	}
	return w.user.Lookup(names...)
}

// targetRefs names the branch that a run's work is for, and its origin. A run may have none.
func targetRefs(r *task.Run) []string {
	if r.Into == "" {
		return nil
	}
	return []string{git.Heads + r.Into, git.Origin + r.Into}
}
