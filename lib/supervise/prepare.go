package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

// prepare sees to it that the run has its worktree, with its dependencies merged and its setup done.
func (s *supervisor) prepare(ctx context.Context) (*task.Task, error) {
	t, err := s.store.Load(s.id)
	if err != nil {
		return nil, err
	}
	if err := workspace.CheckPlace(s.store.Store, t); err != nil {
		return nil, err
	}
	if t.Run.Discarding() {
		if t, err = s.discard(t); err != nil {
			return nil, err
		}
	}
	r := t.Run
	if !workspace.Exists(r) {
		if err := s.setAside(t); err != nil {
			return nil, err
		}
		if t, err = s.takeFreshBase(t); err != nil {
			return nil, err
		}
		r = t.Run
		if err := workspace.Create(t); err != nil {
			return nil, fmt.Errorf("cannot make its worktree: %w", err)
		}
		s.justCloned = !r.Prepared && t.SetupCommand() == "" && !t.Design
	} else if r.Prepared {
		return t, nil
	}

	base := r.BaseCommit
	if !r.Prepared && len(t.Needs) > 0 {
		if base, err = s.mergeNeeds(t); err != nil {
			return nil, err
		}
	}
	left, err := s.setUp(ctx, t)
	if err != nil {
		return nil, err
	}
	return s.update(func(r *task.Run) {
		r.Prepared = true
		r.BaseCommit = base
		noteSetUp(r, t.Run.Setups.Edits, left)
		r.Thread.Answer = nil // The work that it spoke of is not in a new worktree.
	})
}

// takeFreshBase has a run that is about to begin start from its branch's tip, if its project asks for that.
func (s *supervisor) takeFreshBase(t *task.Task) (*task.Task, error) {
	r := t.Run
	if !t.Project().FreshBase || r.Into == "" || r.Prepared {
		return t, nil
	}
	commits, err := git.At(r.Repo).Commits(git.Heads+r.Into, git.Heads+r.Branch)
	if err != nil {
		return nil, err
	}

	// A try that was cut short has made the run's branch, at the base that it chose.
	tip, begun := commits[0], commits[1] != ""
	if begun || tip == "" || tip == r.BaseCommit {
		return t, nil
	}
	return s.update(func(r *task.Run) { r.BaseCommit = tip })
}

// setUp copies the task's files into the worktree and runs its setup. It returns what they have left.
func (s *supervisor) setUp(ctx context.Context, t *task.Task) (git.Leftovers, error) {
	_, noSubmodules := os.Lstat(filepath.Join(t.Run.Worktree, ".gitmodules"))
	if t.SetupCommand() == "" && len(t.CopyPatterns()) == 0 && len(t.Run.Leftovers) == 0 && noSubmodules != nil {
		return nil, nil
	}
	worktree := checkout.At(s.store.Home, t, t.Run.Worktree, s.store.Dir(s.id))
	if err := worktree.Prepare(ctx, t); err != nil {
		return nil, err
	}
	w, err := workspace.Open(s.store.Store, t)
	if err != nil {
		return nil, err
	}
	if err := w.BlockPushes(); err != nil {
		return nil, err
	}
	return w.Leftovers()
}

func noteSetUp(r *task.Run, edits int, left git.Leftovers) {
	r.Leftovers = left
	r.Setups.Applied = edits
	r.Setups.Underway = false
}

// setUpAgain applies an edited copy or setup to a worktree that holds work. The work is committed
// first, so that whatever is uncommitted afterwards is known to be the setup's.
func (s *supervisor) setUpAgain(ctx context.Context, t *task.Task) (*task.Task, error) {
	if !t.Run.Setups.Underway {
		saved, err := s.save(t)
		if err != nil {
			return nil, err
		}
		var needsPerson error
		t, err = s.update(func(r *task.Run) {
			saved.Note(r)
			r.Setups.Underway = saved.Unsound == ""
			needsPerson = tellWorker(r, saved)
		})
		return t, cmp.Or(err, needsPerson)
	}
	s.journal.Note("its copy or setup was edited, so the worktree is set up again")
	left, err := s.setUp(ctx, t)
	if err != nil {
		return nil, err
	}
	return s.update(func(r *task.Run) { noteSetUp(r, t.Run.Setups.Edits, left) })
}

// setAside keeps the files of a worktree that git no longer knows, since they may be work.
func (s *supervisor) setAside(t *task.Task) error {
	if _, err := os.Lstat(t.Run.Worktree); err != nil || !t.Run.Prepared {
		return nil
	}
	aside := fmt.Sprintf("%s.damaged-%d", t.Run.Worktree, task.Now().Unix())
	s.journal.Note("the worktree was damaged; its files are kept in %s", aside)
	return os.Rename(t.Run.Worktree, aside)
}

// needs returns the records of the run's dependencies.
func (s *supervisor) needs(t *task.Task) []*task.Task {
	var needs []*task.Task
	for _, id := range t.Needs {
		if need, err := s.store.Load(id); err == nil { // The queue has seen to it that they are there.
			needs = append(needs, need)
		}
	}
	return needs
}

// mergeNeeds merges the work of the run's dependencies into its base, and returns the result.
func (s *supervisor) mergeNeeds(t *task.Task) (string, error) {
	head := t.Run.BaseCommit
	w, err := s.open(t)
	if err != nil {
		return "", err
	}
	if err := w.Reset(head); err != nil {
		return "", err
	}
	needs := s.needs(t)
	for _, need := range needs {
		if !git.At(need.Run.Repo).Shares(git.At(t.Run.Repo)) {
			continue
		}
		commit := need.Run.Commit
		if need.IsLanded() && need.Landed.Into == t.Run.Into {
			commit = need.Landed.Commit // Its conflicts with earlier landings are settled there.
		}
		head, err = w.Merge(commit, fmt.Sprintf("Merge %s into %s", need.Run.Branch, t.Run.Branch))
		if conflict, ok := errors.AsType[*git.Conflict](err); ok {
			return "", errors.Join(needsConflict(t, needs, need.ID, conflict), w.Reset(t.Run.BaseCommit))
		} else if err != nil {
			return "", err
		}
	}
	return head, w.Reset(head) // This brings the new base home.
}

// needsConflict says what is to be done about dependencies whose work conflicts. Landing them
// settles that, so the run waits for any that have yet to land.
func needsConflict(t *task.Task, needs []*task.Task, id string, conflict *git.Conflict) error {
	unlanded := slices.ContainsFunc(needs, func(need *task.Task) bool { return queue.MustLandFirst(need, t) })
	if unlanded {
		return fault.Fail(fault.NeedsUnlanded,
			"merging %s, which it needs, gives a %v; land its dependencies with control land --rework, and it goes on", id, conflict)
	}
	return fault.NeedPerson(fault.Conflict,
		"merging %s, which it needs, gives a %v; remove it, and spawn it on a base that has the work of both", id, conflict)
}
