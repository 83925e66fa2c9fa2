package land

import (
	"cmp"
	"context"
	"os"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// Remove deletes a run with its worktree and branch. Unless forced, it refuses to discard
// anything that is not in the base branch.
func Remove(ctx context.Context, store runs.Store, id string, force bool) (*task.Task, error) {
	// An interface that is still open on landed work is closed, as that is what it comes to.
	if t, err := store.Load(id); force || err == nil && t.Run.State == task.Idle && t.IsLanded() {
		if t, err := store.Stop(ctx, id); err != nil {
			return t, err
		}
	}
	t, err := store.Remove(ctx, id, func(t *task.Task) error {
		r := t.Run
		if r.Family.Mark != "" { // what a lost run left, which may still be writing
			r.Family.Sweep()
		}
		repo := git.At(r.Repo)
		if _, err := repo.Root(); err != nil && force {
			return disk.RemoveAll(r.Worktree)
		} else if err != nil {
			return fault.Fail(fault.BadRepo, "its repository %s is unusable: %w; put it back, or pass --force to discard %s", r.Repo, err, r.Worktree)
		}
		if err := keepsNothing(t); err != nil && !force {
			return err
		}
		if err := repo.RemoveWorktree(r.Worktree); err != nil {
			return err
		}
		return repo.DeleteBranch(r.Branch)
	})
	if err == nil {
		_, err = store.Advance() // for the runs that needed it
	}
	return t, err
}

// keepsNothing says what would be lost with the run. If its work turns out to have been
// merged by other means, it marks the task as landed.
func keepsNothing(t *task.Task) error {
	r, repo := t.Run, git.At(t.Run.Repo)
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
		return err
	}
	tip, work := commits[0], commits[1:]

	var files []string
	if git.IsWorktree(r.Worktree) {
		head, err := git.At(r.Worktree).Commit("HEAD") // which may have left the branch
		if err != nil {
			return err
		}
		work = append(work, head)
		if files, err = git.At(r.Worktree).Uncommitted(r.Leftovers); err != nil {
			return err
		}
	} else if _, err := os.Lstat(r.Worktree); err == nil && r.Prepared {
		return fault.Fail(fault.Uncommitted, "git no longer knows %s, so what is in it may be unsaved; look, then pass --force", r.Worktree)
	}

	for _, commit := range work {
		if commit == "" || commit == r.BaseCommit || t.Landed != nil && t.Landed.Fetched && commit == t.Landed.Work {
			continue
		}
		absorbed := false
		if tip != "" {
			if absorbed, err = repo.Absorbed(tip, commit); err != nil {
				return err
			}
		}
		if !absorbed {
			return fault.Fail(fault.Unlanded, "commit %.12s is not in %s; land it, or pass --force to discard it", commit, cmp.Or(into, target))
		}
		if commit == r.Commit && r.State == task.Finished && !t.IsLanded() {
			t.Landed = &task.Landed{Commit: tip, Into: cmp.Or(into, target), Work: commit, At: task.Now()}
		}
	}
	if len(files) > 0 && r.Prepared {
		return fault.Fail(fault.Uncommitted, "%s has uncommitted work (%.200s); commit it, or pass --force to discard it", r.Worktree, strings.Join(files, ", "))
	}
	if inside := proc.Inside(r.Worktree); len(inside) > 0 {
		return fault.Fail(fault.InUse, "process %d is working in %s; end it, or pass --force", inside[0].PID, r.Worktree)
	}
	return nil
}
