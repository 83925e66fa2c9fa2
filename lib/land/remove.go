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
)

// Remove deletes a run with its worktree and branch. Unless forced, it refuses to discard
// anything that is not in the base branch, and a refusal changes nothing.
func Remove(ctx context.Context, q queue.Queue, id string, force bool) (*task.Task, error) {
	t, err := q.Load(id)
	if err != nil {
		return nil, err
	}
	if !force && !t.Run.Removed {
		if err := removable(t); err != nil {
			return t, err
		}
	}
	if force || t.Run.State == task.Idle {
		if t, err := steer.Stop(ctx, q, id); err != nil {
			return t, err
		}
	}
	t, err = q.Remove(ctx, id, func(t *task.Task) (*task.Landed, error) { return clearAway(t, force) })
	if err != nil {
		return t, err
	}
	_, err = q.Advance() // Runs may have needed it.
	return t, err
}

// removable makes every refusal before anything is stopped.
func removable(t *task.Task) error {
	// An interface that is still open on landed work is closed, as that is what it comes to.
	closes := t.Run.State == task.Idle && t.IsLanded()
	if err := runs.Busy(t); err != nil && !closes {
		return err
	}
	if t.Run.Step != "" {
		return fault.Fail(fault.Live, "is being audited or landed; let that end, or pass --force")
	}
	if err := usable(t.Run); err != nil {
		return err
	}
	_, err := keepsNothing(t)
	return err
}

func usable(r *task.Run) error {
	if _, err := git.At(r.Repo).Root(); err != nil {
		return fault.Fail(fault.BadRepo, "its repository %s is unusable: %w; put it back, or pass --force to discard %s", r.Repo, err, r.Worktree)
	}
	return nil
}

// clearAway deletes a run's worktree and branch. It looks at them once more, since the run's
// processes could write until now.
func clearAway(t *task.Task, force bool) (*task.Landed, error) {
	r := t.Run
	if r.Family.Mark != "" {
		r.Family.Sweep()
	}
	if err := usable(r); err != nil && force {
		return nil, disk.RemoveAll(r.Worktree)
	} else if err != nil {
		return nil, err
	}
	landed, err := keepsNothing(t)
	if err != nil && !force {
		return nil, err
	}
	repo := git.At(r.Repo)
	if err := repo.RemoveWorktree(r.Worktree); err != nil {
		return nil, err
	}
	return landed, repo.DeleteBranch(r.Branch)
}

// keepsNothing says what would be lost with the run. If its work turns out to have been
// merged by other means, it returns that landing.
func keepsNothing(t *task.Task) (*task.Landed, error) {
	r := t.Run
	var head string
	var uncommitted []string
	if git.IsWorktree(r.Worktree) {
		var err error
		if head, err = git.At(r.Worktree).Commit("HEAD"); err != nil {
			return nil, err
		}
		if uncommitted, err = git.At(r.Worktree).Uncommitted(r.Leftovers); err != nil {
			return nil, err
		}
	} else if _, err := os.Lstat(r.Worktree); err == nil && r.Prepared {
		return nil, fault.Fail(fault.Uncommitted, "git no longer knows %s, so what is in it may be unsaved; look, then pass --force", r.Worktree)
	}
	landed, err := allMerged(t, head)
	if err != nil {
		return landed, err
	}
	if len(uncommitted) > 0 && r.Prepared {
		return landed, fault.Fail(fault.Uncommitted, "%s has uncommitted work (%.200s); commit it, or pass --force to discard it", r.Worktree, strings.Join(uncommitted, ", "))
	}

	// The run's own processes are ended with it.
	inside := proc.Inside(r.Worktree)
	if len(inside) > 0 && r.Family.Mark != "" {
		own := r.Family.Members()
		inside = slices.DeleteFunc(inside, func(id proc.ID) bool { return slices.Contains(own, id) })
	}
	if len(inside) > 0 {
		return landed, fault.Fail(fault.InUse, "process %d is working in %s; end it, or pass --force", inside[0].PID, r.Worktree)
	}
	return landed, nil
}

// allMerged refuses a run whose branch, or whose worktree's head, which may have left that
// branch, holds work that the base branch lacks.
func allMerged(t *task.Task, head string) (landed *task.Landed, err error) {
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
	tip := commits[0]
	for _, commit := range []string{commits[1], head} {
		landedElsewhere := t.Landed != nil && t.Landed.Fetched && commit == t.Landed.Work
		if commit == "" || commit == r.BaseCommit || landedElsewhere {
			continue
		}
		absorbed := false
		if tip != "" {
			if absorbed, err = repo.Absorbed(tip, commit); err != nil {
				return landed, err
			}
		}
		if !absorbed {
			return landed, fault.Fail(fault.Unlanded, "commit %.12s is not in %s; land it, or pass --force to discard it", commit, cmp.Or(into, target))
		}
		if commit == r.Commit && r.State == task.Finished && !t.IsLanded() {
			landed = &task.Landed{Commit: tip, Into: cmp.Or(into, target), Work: commit, At: task.Now()}
		}
	}
	return landed, nil
}
