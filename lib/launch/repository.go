package launch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/project"
	"fleetkit/lib/task"
)

// locate resolves the task's base, and makes sure that its branch and worktree are free.
func (l *Launcher) locate(t *task.Task) error {
	r := t.Run
	repo, base := git.At(r.Repo), cmp.Or(t.Base, "HEAD")
	var commits []string
	var err, branchErr error
	git.SideBySide(
		func() { commits, err = repo.Commits(base, git.Heads+r.Branch, git.Heads+"fleet") },
		func() { r.Into, branchErr = repo.Branch(base) })
	switch {
	case err != nil:
		return fault.Refuse(fault.BadRepo, `cannot use the repository %s: %w; run spawn inside one, or name one in "repo"`, r.Repo, err)
	case commits[0] == "":
		return fault.Refuse(fault.BadBase, "%q names no commit in %s; make a first commit, or correct base", base, r.Repo)
	case commits[2] != "":
		return fault.Refuse(fault.BranchTaken, "%s has a branch named fleet, so git cannot make %s; rename that branch", r.Repo, r.Branch)
	}
	if _, err := os.Lstat(r.Worktree); err == nil || commits[1] != "" {
		// If there is a run by now, another spawn has just made them, and Create will notice.
		if _, err := l.Store.Load(t.ID); err != nil {
			return fault.Refuse(fault.BranchTaken, "the branch %s or the worktree %s exists, but this home has no such run; remove it, or choose another id", r.Branch, r.Worktree)
		}
	}
	r.BaseCommit = commits[0]
	return branchErr
}

// readProject returns the settings that a task's repository has today.
func (l *Launcher) readProject(t *task.Task) (*task.Project, error) {
	r := t.Run
	repo, base := git.At(r.Repo), cmp.Or(t.Base, "HEAD")

	// An agent that spawns tasks in its own worktree must not choose what proves them.
	if parent, err := l.Store.Load(filepath.Base(r.Repo)); err == nil && disk.Same(parent.Run.Worktree, r.Repo) {
		return parent.Run.Project, nil
	}

	// Another home has sent this commit, and whatever is checked out here has nothing to do with it.
	if l.Forwarded && r.Into == "" {
		return project.ReadCommit(repo, base)
	}
	return project.Read(repo, base)
}

// warnOfRepository says, once for each repository, what a run will lack that its checkout has.
func (l *Launcher) warnOfRepository(t *task.Task) {
	dir := t.Run.Repo
	if _, looked := l.said.LoadOrStore(filepath.Join(dir, ".git"), true); looked {
		return
	}

	if upstream, commits := git.At(dir).Behind(t.Run.Into); commits > 0 {
		l.Notice("%s in %s is behind %s by %d, and runs start from what it has; pull first to give them the rest", t.Run.Into, dir, upstream, commits)
	}
	if empty := git.At(dir).EmptySubmodules(); len(empty) > 0 && t.SetupCommand() == "" {
		l.Notice(`%s has submodules that are not checked out, so they are empty in runs; "setup": "git submodule update --init --recursive" fills them`, dir)
	}

	// This fails in a bare repository, which has nothing uncommitted.
	if dirty, _ := git.At(dir).Dirty(task.ProjectFile); dirty {
		l.Notice("%s has uncommitted files, which are not included in runs", dir)
	}
}

// warnOfCopy says so if a task's own copy, which may come from a flag, leaves out some of its project's.
func (l *Launcher) warnOfCopy(t *task.Task) {
	for _, pattern := range t.Project().Copy {
		if len(t.Copy) > 0 && !slices.Contains(t.Copy, pattern) {
			l.once(fmt.Sprintf("a task's own copy replaces that of %s, so %q is not copied for it; add that too if it is needed", task.ProjectFile, pattern))
		}
	}
}

// warnOfProtect names a glob that protects nothing, as a slip in its spelling would. Each is looked at
// once for a base, and not for a task whose dependencies may yet add the file.
func (l *Launcher) warnOfProtect(t *task.Task) {
	if len(t.Needs) > 0 {
		return
	}
	type subject struct{ base, glob string }
	r := t.Run
	paths := sync.OnceValues(func() ([]string, error) { return git.At(r.Repo).Paths(r.BaseCommit) })
	for _, glob := range t.Protected() {
		if _, looked := l.said.LoadOrStore(subject{r.BaseCommit, glob}, true); looked {
			continue
		}
		names, err := paths()
		if err == nil && !slices.ContainsFunc(names, func(name string) bool { return task.Matches([]string{glob}, name) }) {
			l.Notice("protect: %q matches no committed file in %s, so it protects nothing; check its spelling", glob, r.Repo)
		}
	}
}

// checkPlan refuses a task that is meant to land, and never could.
func (l *Launcher) checkPlan(t *task.Task) error {
	plan := cmp.Or(l.Finish, l.Expected)
	switch {
	case plan == nil, !plan.Land, t.Kind == task.Scout:
	case t.Run.Into == "":
		return fault.Refuse(fault.NoBranch, "it could never land, since %s is no local branch in %s; check a branch out there, or set base to one", cmp.Or(t.Base, "HEAD"), t.Run.Repo)
	case plan.ChecksOnly && len(t.Contract().Checks()) == 0:
		return fault.Refuse(fault.NoChecks, "it has no check, so --checks-only could never approve it; leave the flag out, or add one with --check")
	}
	return nil
}
