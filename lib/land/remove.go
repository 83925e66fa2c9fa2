package land

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

// Remove deletes a run with its worktree and branch. Unless forced, it refuses to discard
// anything that is not in the base branch, and a refusal changes nothing. Ignored files are mostly
// what a build has left, so they are only named.
func Remove(ctx context.Context, q queue.Queue, id string, force bool, notice func(string, ...any)) (*task.Task, error) {
	t, err := q.Load(id)
	if err != nil {
		return nil, err
	}
	if !force && !t.Run.Removed {
		if err := removable(q.Store, t); err != nil {
			return t, err
		}
	}
	if force || t.Run.State == task.Idle {
		if t, err := steer.Stop(ctx, q, id); err != nil {
			return t, err
		}
	}
	t, err = q.Remove(ctx, id, func(t *task.Task) (*task.Landed, error) { return clearAway(q.Store, t, force, notice) })
	if err != nil {
		return t, err
	}
	_, err = q.Advance() // Runs may have needed it.
	return t, err
}

// removable makes every refusal before anything is stopped.
func removable(store runs.Store, t *task.Task) error {
	// An interface that is still open on landed work is closed, as that is what it comes to.
	closes := t.Run.State == task.Idle && t.IsLanded()
	if err := runs.Busy(t); err != nil && !closes {
		return err
	}
	if t.Run.Step != "" {
		return fault.Fail(fault.Live, "is being audited or landed; let that end, or pass --force")
	}
	if err := usable(store, t); err != nil {
		return err
	}
	_, _, err := keepsNothing(store, t)
	return err
}

func usable(store runs.Store, t *task.Task) error {
	r := t.Run
	if _, err := git.At(r.Repo).Root(); err != nil {
		return fault.Fail(fault.BadRepo, "its repository %s is unusable: %w; put it back, or pass --force to discard %s", r.Repo, err, r.Worktree)
	}
	return workspace.CheckPlace(store, t)
}

// clearAway deletes a run's worktree and branch. It looks at them once more, since the run's
// processes could write until now.
func clearAway(store runs.Store, t *task.Task, force bool, notice func(string, ...any)) (*task.Landed, error) {
	r := t.Run
	if r.Family.Mark != "" {
		r.Family.Sweep()
	}
	switch err := usable(store, t); {
	case err == nil:
	case !force:
		return nil, err
	case fault.Is(err, fault.BadRepo):
		return nil, disk.RemoveAll(r.Worktree)
	default:
		r.Worktree = store.Home.State("worktrees", t.ID) // It has moved with the home.
	}
	landed, ignored, err := keepsNothing(store, t)
	if err != nil && !force {
		return nil, err
	}
	if err := workspace.Remove(t); err != nil {
		return nil, err
	}
	if len(ignored) > 0 {
		notice("%s: these ignored files were deleted with its worktree: %s", t.ID, workspace.Some(ignored))
	}
	return landed, nil
}

// keepsNothing says what would be lost with the run, and lists its ignored files. If its work turns
// out to have been merged by other means, it returns that landing.
func keepsNothing(store runs.Store, t *task.Task) (landed *task.Landed, ignored []string, err error) {
	r := t.Run
	var unsaved workspace.Unsaved
	if workspace.Exists(r) {
		w, err := workspace.Open(store, t)
		if err == nil {
			unsaved, err = w.Unsaved()
		}
		if err != nil {
			return nil, nil, err
		}
	} else if _, err := os.Lstat(r.Worktree); err == nil && r.Prepared {
		return nil, nil, fault.Fail(fault.Uncommitted, "git no longer knows %s, so what is in it may be unsaved; look, then pass --force", r.Worktree)
	}
	landed, err = allMerged(t)
	switch {
	case err != nil:
	case len(unsaved.Commits) > 0 && r.Prepared:
		err = fault.Fail(fault.Unlanded, "commit %.12s is only in %s, on its HEAD, a branch or its stash; fetch it, or pass --force to discard it", unsaved.Commits[0], r.Worktree)
	case len(unsaved.Files) > 0 && r.Prepared:
		err = fault.Fail(fault.Uncommitted, "%s has uncommitted work (%.200s); commit it, or pass --force to discard it", r.Worktree, strings.Join(unsaved.Files, ", "))
	case len(workspace.Aside(r)) > 0:
		err = fault.Fail(fault.Uncommitted, "%s, the workspace of a discarded rung, has work that is nowhere else; delete it, or pass --force", workspace.Aside(r)[0])
	default:
		err = unused(r)
	}
	return landed, unsaved.Ignored, err
}

func unused(r *task.Run) error {
	// The run's own processes are ended with it.
	inside := proc.Inside(r.Worktree)
	if len(inside) > 0 && r.Family.Mark != "" {
		own := r.Family.Members()
		inside = slices.DeleteFunc(inside, func(id proc.ID) bool { return slices.Contains(own, id) })
	}
	if len(inside) > 0 {
		return fault.Fail(fault.InUse, "process %d is working in %s; end it, or pass --force", inside[0].PID, r.Worktree)
	}
	return nil
}

// allMerged refuses a run whose branch holds work that the base branch lacks.
func allMerged(t *task.Task) (landed *task.Landed, err error) {
	r := t.Run
	repo := git.At(r.Repo)
	into := r.Into
	if t.Landed != nil {
		into = t.Landed.Into
	}
	target := "HEAD"
	if into != "" {
		target = git.Heads + into
	}
	commits, err := repo.Commits(target, git.Heads+r.Branch)
	if err != nil {
		return nil, err
	}
	tip, commit := commits[0], commits[1]
	if commit == "" || commit == r.BaseCommit || hasLanded(repo, t, tip, commit) {
		return nil, nil
	}
	absorbed := false
	if tip != "" {
		if absorbed, err = repo.Absorbed(tip, commit); err != nil {
			return nil, err
		}
	}
	if !absorbed {
		return nil, fault.Fail(fault.Unlanded, "commit %.12s is not in %s; land it, or pass --force to discard it", commit, cmp.Or(into, target))
	}
	if commit == r.Commit && r.State == task.Finished && !t.IsLanded() {
		landed = &task.Landed{Commit: tip, Into: cmp.Or(into, target), Work: commit, At: task.Now()}
	}
	return landed, nil
}

// hasLanded reports whether a commit of a run is the one that has landed, here or elsewhere, and is not lost to a rewrite.
func hasLanded(repo git.Repo, t *task.Task, tip, commit string) bool {
	landed := t.Landed
	if landed == nil || commit != landed.Work {
		return false
	}
	if landed.Fetched || landed.Pushed != "" || landed.Reverted != nil {
		return true
	}
	kept, _ := repo.Contains(tip, landed.Commit) // The error is for a commit that has been collected.
	return kept
}
