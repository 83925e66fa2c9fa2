package audit

import (
	"cmp"
	"context"

	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/ledger"
	"fleetkit/lib/project"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Standalone audits the HEAD of a task's repository, with no run, and sets t.Audit. The change
// is what HEAD adds to the task's base. Without a base, the tree is judged as it stands.
func Standalone(ctx context.Context, q queue.Queue, t *task.Task, o Options) error {
	if err := t.Admit(); err != nil {
		return err
	}
	repo := git.At(t.RepoDir())
	commits, err := repo.Commits("HEAD", cmp.Or(t.Base, "HEAD"))
	switch {
	case err != nil:
		return fault.Refuse(fault.BadRepo, "%s: %v; name a git repository with --repo", repo.Dir, err)
	case commits[0] == "":
		return fault.Refuse(fault.BadRepo, "%s has no commit; commit the work first", repo.Dir)
	case commits[1] == "":
		return fault.Refuse(fault.BadBase, "%s has no commit named %q; fetch it, or give another --base", repo.Dir, t.Base)
	}
	fork, err := repo.MergeBase(commits[0], commits[1])
	if err != nil {
		return fault.Refuse(fault.BadBase, "HEAD and %s share no history in %s; if the clone is shallow, fetch more of it", t.Base, repo.Dir)
	}
	if dirty, _ := repo.Dirty(); dirty {
		o.notice("%s has uncommitted changes, which are not audited", repo.Dir)
	}

	// With a base, the checkout is the work that is judged, so it does not choose its own checks.
	read := project.Read
	if t.Base != "" {
		read = project.ReadCommit
	}
	settings, err := read(repo, commits[1])
	if err != nil {
		return err
	}
	confined, err := confine.Choose(q.Home, settings, false)
	if err != nil {
		return err
	}
	t.Run = &task.Run{Repo: repo.Dir, BaseCommit: fork, Commit: commits[0], Project: settings, Confined: confined}
	defer func() { t.Run, t.Route = nil, nil }()

	release, err := q.AwaitCheckSlot(ctx, t, func() { o.notice("waiting for a turn to run checks, as check_jobs is reached") })
	if err != nil {
		return err
	}
	defer release()
	h := q.Home
	lock, err := disk.Acquire(ctx, h.State("audits", t.ID, "audit.lock"))
	if err != nil {
		return err
	}
	defer lock.Release()
	e := examination{Options: o, home: h, task: t, dir: h.State("audits", t.ID), round: 1}

	// The directory is shared with earlier audits on these terms, which may have been of other work.
	if err := disk.RemoveAll(e.logs()); err != nil {
		return err
	}
	a, err := e.run(ctx)
	if err != nil {
		return err
	}
	t.Audit = following(nil, a)
	return cmp.Or(ledger.Append(h, verdictEntry(t)), t.Audit.Err())
}
