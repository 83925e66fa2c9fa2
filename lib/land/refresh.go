package land

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/land/line"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
	"fleetkit/lib/workspace"
)

// Refreshing adjusts a refresh.
type Refreshing struct {
	Rework    int  // how often work that does not merge may go back to its worker, over all its landings
	RenewPlan bool // A finished run is to go through its stored plan again.
}

// Refresh moves a run's own changes onto today's tip of its branch, which voids its verdict. If they
// conflict and go back to the worker instead, the run that it returns is no longer finished.
func Refresh(ctx context.Context, q queue.Queue, id string, o Refreshing) (*task.Task, error) {
	t, err := q.Load(id)
	if err != nil || t.Run.Removed {
		return t, err
	}

	// A person who has mended a red base may refresh the run just as its stored plan does.
	lock, err := q.LockRefresh(ctx, id)
	if err != nil {
		return t, err
	}
	defer lock.Release()
	t, err = q.TakeEdits(id)
	if err != nil || t.IsLanded() {
		return t, err
	}
	tip, err := refreshable(ctx, q, t)
	if err != nil || tip == t.Run.BaseCommit {
		return t, err
	}

	if !t.Run.Prepared {
		return startOver(q, id, tip)
	}

	saved, err := moveOnto(q, t, tip)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		if merges(t) >= o.Rework {
			return t, fault.Fail(fault.Conflict, "moving it onto %s gives a %w; control refresh --rework gives it to the worker", t.Run.Into, conflict)
		}
		message := rework(t, t.Run.Into, &line.Answer{Tip: tip, Conflicts: conflict.Files})
		return q.Apply(id, lifecycle.Post{Message: message})
	} else if err != nil {
		return t, err
	}

	// If a worker has started meanwhile, its supervisor finds the branch moved, as if by a person.
	note := func(now *task.Task) error {
		if now.Run.Commit != t.Run.Commit || now.Run.State.HoldsSlot() {
			return errAtWork(now)
		}

		// It is the same work on another base.
		if rejection := now.Rejection(); rejection != nil {
			rejection.Commit = saved.Commit
		}
		saved.Note(now.Run)
		return nil
	}
	return q.ApplyAfter(id, note, lifecycle.Revise{RenewPlan: o.RenewPlan})
}

// startOver gives another base to a run that has done no work. It holds the record's lock, so the run cannot start meanwhile.
func startOver(q queue.Queue, id, tip string) (*task.Task, error) {
	rebase := func(t *task.Task) error {
		if t.Run.Supervised || t.Run.Prepared {
			return errAtWork(t)
		}
		t.Run.BaseCommit = tip
		return workspace.StartOver(t, tip)
	}
	return q.ApplyAfter(id, rebase, lifecycle.Revise{})
}

func errAtWork(t *task.Task) error {
	return fault.TryLater(fault.Busy, "is %s; control wait %s, then refresh it", t.Run.State, t.ID)
}

// refreshable returns the tip that a run can be moved onto, or says why it cannot be.
func refreshable(ctx context.Context, q queue.Queue, t *task.Task) (string, error) {
	r := t.Run
	switch {
	case r.Into == "":
		return "", fault.Refuse(fault.NoBranch, "it did not start from a local branch, so there is no tip to move it onto")
	case r.State.HoldsSlot(), r.State == task.Blocked && r.Supervised:
		return "", errAtWork(t)
	case r.Loop != nil && r.Loop.Stopped == "":
		return "", fault.Refuse(fault.Usage, "its loop compares each turn with the earlier ones, on one base; refresh it once that has ended")
	}
	if err := workspace.CheckPlace(q.Store, t); err != nil {
		return "", err
	}

	// Its own changes need those of its dependencies under them, which only the branch can supply.
	var missing missingNeeds
	err := missing.find(t, q.Load)
	if r.Prepared && (err != nil || missing.any()) {
		return "", fault.Fail(fault.NeedsUnlanded, "it builds on work that has not landed; land what it needs first: %s", strings.Join(t.Needs, " "))
	}

	// Work that is pushed lands on the upstream, and so do its dependencies and a colleague's mend.
	if t.Project().Land.Push {
		b := &branch{repo: git.At(r.Repo), name: r.Into}
		b.upstream, err = upstreamOf(b.repo, b.name)
		if err != nil {
			return "", err
		}
		return b.fetchTo(ctx, workspace.UpstreamRef(t))
	}
	tip, err := git.At(r.Repo).Tip(r.Into)
	if err == nil && tip == "" {
		err = fault.Refuse(fault.NoBranch, "%s has no branch %q any more; create it again", r.Repo, r.Into)
	}
	return tip, err
}

func moveOnto(q queue.Queue, t *task.Task, tip string) (workspace.Saved, error) {
	if !workspace.Exists(t.Run) {
		return workspace.Saved{}, fault.NeedPerson(fault.Unsound, "%s is gone or damaged; control send %s makes it again", t.Run.Worktree, t.ID)
	}

	// A run that was lost or has failed may have work that is not committed.
	w, err := workspace.Open(q.Store, t)
	if err != nil {
		return workspace.Saved{}, err
	}
	saved, err := w.Save(fmt.Sprintf("%s\n\nFleet-Task: %s\n", t.Headline(), t.ID))
	if err != nil {
		return saved, err
	} else if saved.Unsound != "" {
		return saved, fault.NeedPerson(fault.Unsound, "%s cannot be moved as it is. %s", t.Run.Worktree, saved.Unsound)
	}
	current := t.Clone()
	saved.Note(current.Run)
	if w, err = workspace.Open(q.Store, current); err != nil {
		return saved, err
	}
	return w.MoveOnto(tip)
}
