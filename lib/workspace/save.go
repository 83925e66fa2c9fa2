package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// Saved is how a run's work stands after Save.
type Saved struct {
	Commit, Base string
	Changed      []string // the files that the work changes

	// Unsound says, to the worker, what keeps the rest of the work from being taken. The workspace is left as it is.
	Unsound string

	// Reminders say, to the worker, what else is in the workspace that it has not been told will be left out.
	Reminders []string
}

// MessageKey marks the messages that tell a worker what Save has found.
const MessageKey = "workspace"

// Note puts the work on a run's record.
func (s Saved) Note(r *task.Run) {
	r.Commit, r.BaseCommit = s.Commit, s.Base
	if s.Unsound == "" {
		r.Repairs = 0
	} else {
		r.Repairs++
	}
}

// view is the refs that matter to a run, and its open conflicts, read once.
type view struct {
	inClone, atHome []git.Ref
	unmerged        []string

	branch  string // the tip of the run's branch in the workspace, if it still has one
	current string // the branch that HEAD is on, if any
	target  string // the tip, at home, of the branch that the work is for
}

func (w *Workspace) look() (v view, err error) {
	var indexErr error
	git.SideBySide(
		func() { v.inClone, err = w.refsInClone() },
		func() { v.unmerged, indexErr = w.clone.Unmerged() })
	if err := cmp.Or(err, indexErr); err != nil {
		return v, err
	}
	v.atHome, err = w.refsAtHome(v.inClone)
	v.branch = objectOf(v.inClone, git.Heads+w.run.Branch)
	v.target = objectOf(v.atHome, git.Heads+w.run.Into)
	if i := slices.IndexFunc(v.inClone, func(ref git.Ref) bool { return ref.Current }); i >= 0 {
		v.current = v.inClone[i].Name
	}
	return v, err
}

func (w *Workspace) refsInClone() ([]git.Ref, error) {
	if w.clone.IsLinked() {
		return w.clone.Refs(git.Heads + w.run.Branch) // The others are the user's.
	}
	names := []string{git.Heads, git.Remotes, "refs/stash"}
	refs, err := w.clone.Refs(names...)

	// During a turn, the user may have deleted and collected a branch that the agent had just fetched.
	if err != nil && w.clone.DropBrokenRefs() == nil {
		return w.clone.Refs(names...)
	}
	return refs, err
}

// recorded is the commit at which the workspace and the branch at home last agreed.
func (w *Workspace) recorded() string { return cmp.Or(w.run.Commit, w.run.BaseCommit) }

// MovedAtHome reports whether a person has moved a run's branch in their repository, and to where.
func MovedAtHome(r *task.Run) (tip string, moved bool, err error) {
	tip, err = git.At(r.Repo).Tip(r.Branch)
	return tip, tip != "" && tip != cmp.Or(r.Commit, r.BaseCommit), err
}

// HasNews reports whether a workspace has anything that the run's record lacks.
func (w *Workspace) HasNews() (bool, error) {
	if w.clone.HalfDone() != "" || w.run.Repairs > 0 {
		return true, nil
	}
	commit, uncommitted, err := w.clone.Head(w.run.Leftovers)
	return commit != w.recorded() || len(uncommitted) > 0, err
}

// Save commits what is in the workspace, and brings it home onto the run's branch.
func (w *Workspace) Save(message string) (saved Saved, err error) {
	err = w.locked(func() error {
		saved, err = w.save(message)
		return err
	})
	return saved, err
}

func (w *Workspace) save(message string) (Saved, error) {
	v, err := w.look()
	if err != nil {
		return Saved{}, err
	}
	asked, err := w.askedMerge()
	if err != nil {
		return Saved{}, err
	}
	if unsound, err := w.halfDone(v, asked); err != nil || unsound != "" {
		return w.saveBranchOnly(v, unsound, err)
	}
	if unsound, err := w.returnToBranch(v); err != nil || unsound != "" {
		return w.saveBranchOnly(v, unsound, err)
	}
	if unsound, err := w.foreignCommits(v, "HEAD"); err != nil || unsound != "" {
		return w.saveBranchOnly(v, unsound, err)
	}

	base, err := w.base(v, asked)
	if err != nil {
		return Saved{}, err
	}
	var staged git.Staged
	var user git.Identity
	git.SideBySide(
		func() { staged, err = w.clone.Stage(base, w.run.Leftovers) },
		func() { user = w.user.Identity() })
	if unsound := leftOut(staged); err != nil || unsound != "" {
		return w.saveBranchOnly(v, unsound, err)
	}

	// Markers in a merge that we asked for are the landing's to refuse, since it knows that merge.
	if base != w.run.BaseCommit && base != asked.standIn {
		if unsound, err := w.committedMarkers(base, staged.Changed); err != nil || unsound != "" {
			return w.saveBranchOnly(v, unsound, err)
		}
	}
	if err := w.clone.CommitStaged(staged, message, user); err != nil {
		return Saved{}, err
	}
	commit, err := w.clone.Tip(w.run.Branch)
	if err == nil && base == asked.tip && asked.standIn != asked.tip {
		commit, err = w.transplant(asked, commit)
	}
	if err != nil {
		return Saved{}, err
	}

	joined, err := w.join(v, commit)
	if err != nil {
		return Saved{}, err
	}

	// What a person has put on the branch at home may build on a later base.
	if joined != commit {
		if base, err = w.baseOn(v.target, base); err != nil {
			return Saved{}, err
		}
		if commit, err = w.clone.Commit("HEAD"); err != nil {
			return Saved{}, err
		}
	}
	saved := Saved{Commit: commit, Base: base, Changed: staged.Changed}
	saved.Reminders, err = w.leftAside(v, staged, commit)
	return saved, cmp.Or(err, w.bringHome(v, commit), w.copyInStrays(v, commit))
}

// saveBranchOnly keeps what the agent has itself committed on its branch, when nothing more can be taken.
func (w *Workspace) saveBranchOnly(v view, unsound string, cause error) (Saved, error) {
	saved := Saved{Commit: w.recorded(), Base: w.run.BaseCommit, Unsound: unsound}
	if cause != nil {
		return Saved{}, cause
	}
	atHome := objectOf(v.atHome, git.Heads+w.run.Branch)
	if v.branch == "" || (atHome != w.recorded() && atHome != v.branch) {
		return saved, nil
	}

	// Once at home, foreign commits would pass for a person's choice.
	if foreign, err := w.foreignCommits(v, v.branch); err != nil || foreign != "" {
		return saved, err
	}
	saved.Commit = v.branch
	return saved, cmp.Or(w.bringHome(v, v.branch), w.copyInStrays(v, v.branch))
}

// join takes in what a person has done to the run's branch at home, and returns the workspace's commit.
func (w *Workspace) join(v view, commit string) (string, error) {
	theirs := objectOf(v.atHome, git.Heads+w.run.Branch)
	if w.clone.IsLinked() || theirs == "" || theirs == w.recorded() || theirs == commit {
		return commit, nil
	}
	if commit == w.recorded() {
		return theirs, w.clone.Follow(theirs)
	}
	merged, err := w.merge(theirs, "Merge what was committed on "+w.run.Branch)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		err = fault.NeedPerson(fault.Unsound, "%s has new commits both in %s and in %s, with a %v; merge the first into the second by git pull %s %[1]s",
			w.run.Branch, w.run.Repo, w.run.Worktree, conflict, git.UserRemote)
		return "", errors.Join(err, w.clone.Reset(commit))
	}
	return merged, err
}

// bringHome moves the run's branch in the user's repository to a commit of the workspace.
func (w *Workspace) bringHome(v view, commit string) error {
	branch := w.run.Branch
	was := objectOf(v.atHome, git.Heads+branch)
	if w.clone.IsLinked() || was == commit {
		return nil
	}
	var kept []string
	for _, ref := range v.atHome {
		kept = append(kept, ref.Object)
	}
	if err := w.user.Take(w.clone, commit, kept...); err != nil {
		return fmt.Errorf("cannot copy the work into %s: %w", w.run.Repo, err)
	}
	if w.user.ForceBranch(branch, commit) == nil {
		return nil
	}

	// A person may have the branch checked out, to look at it. Then their files follow.
	if err := w.user.Advance(branch, was, commit); err != nil {
		return fault.Fail(fault.InTheWay, "cannot move %s in %s: %w; the work is kept, so check out another branch there", branch, w.run.Repo, err)
	}
	return nil
}

// Reset moves the workspace and the run's branch to a commit, and discards the work since.
func (w *Workspace) Reset(commit string) error { return w.moveTo(commit, w.clone.Reset) }

func (w *Workspace) moveTo(commit string, move func(string) error) error {
	return w.locked(func() error {
		if err := move(commit); err != nil {
			return err
		}
		v, err := w.look()
		if err != nil {
			return err
		}
		return w.bringHome(v, commit)
	})
}
