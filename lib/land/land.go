// Package land puts approved work into its base branch, and clears away runs that are over.
//
// A branch moves only to the approved commit itself, or to a merge on which the checks have
// passed, and only from the tip that was checked. The branch moves before the record says so:
// a landing that is cut short in between is recognised by the next.
package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/ledger"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Options adjust a landing.
type Options struct {
	Into   string // in place of run.into
	Rework int    // how often work that does not merge may go back to its worker
	// SendBack, if set, takes the place of the function of that name, for a worker in another home.
	SendBack func(task.Message) (*task.Task, error)
}

// Due reports whether a run has work to land, or else says why it may not land.
func Due(t *task.Task) (bool, error) {
	if t.IsLanded() {
		return false, nil
	}

	// A scout's report is all that there is.
	return t.Kind != task.Scout, approved(t)
}

// Land puts a run's approved commit into its branch and returns the record. If the work
// went back to the worker instead, the run in it is no longer finished.
func Land(ctx context.Context, q queue.Queue, id string, o Options) (*task.Task, error) {
	t, err := q.Refresh(id)
	if err != nil {
		return nil, err
	}
	if due, err := Due(t); err != nil {
		return t, err
	} else if !due {
		return t, dropEnv(q.Store, t)
	}
	l := landing{store: q.Store, task: t, repo: git.At(t.Run.Repo), into: cmp.Or(o.Into, t.Run.Into), forced: o.Into != ""}
	if l.into == "" {
		return t, fault.Refuse(fault.NoBranch, "it did not start from a local branch; say where it should land with --into")
	}
	if err := afterNeeds(q.Store, t, l.forced); err != nil {
		return t, err
	}
	commit, err := l.run(ctx)
	mendable := fault.Is(err, fault.Conflict) || fault.Is(err, fault.MergeCheckFailed)
	if mendable && merges(t) < o.Rework {
		if o.SendBack != nil {
			return o.SendBack(l.rework(err))
		}
		return SendBack(q, t.ID, l.rework(err))
	} else if err != nil {
		return t, err
	}
	return Record(q, t.ID, task.Landed{Commit: commit, Into: l.into, Work: t.Run.Commit, At: task.Now()})
}

func approved(t *task.Task) error {
	if err := t.Err(); err != nil {
		return err
	}
	switch state, verdict := t.Run.State, t.Verdict(); {
	case state != task.Finished && state != task.Idle:
		return fault.Fail(fault.NotApproved, "is still %s; control wait and audit-run come before landing", state)
	case verdict == task.Approved:
		return nil
	case t.Audit == nil:
		return fault.Fail(fault.NotApproved, "has not been audited; run audit-run %s", t.ID)
	case verdict == "":
		return fault.Fail(fault.NotApproved, "has changed since its audit; run audit-run %s", t.ID)
	default:
		return fault.Fail(fault.NotApproved, "has the verdict %s, and only approved work lands; see audit-run %s --report", verdict, t.ID)
	}
}

// afterNeeds refuses a run whose commit would carry in the work of a dependency that has not landed.
func afterNeeds(store runs.Store, t *task.Task, forced bool) error {
	for _, id := range t.Needs {
		need, err := store.Load(id)
		switch {
		case fault.Is(err, fault.NoSuchRun):
			if !forced {
				return fault.Fail(fault.NeedRemoved, "it needs %s, which was removed, and would bring in any work that did; name the branch with --into to land it anyway", id)
			}
		case err != nil:
			return fmt.Errorf("it needs %s: %w", id, err)
		case need.Kind == task.Scout:
			if err := afterNeeds(store, need, forced); err != nil {
				return err
			}
		case need.Landed == nil:
			return fault.Fail(fault.NeedsUnlanded, "it lands only after %s; land that first", id)
		}
	}
	return nil
}

var errRecorded = errors.New("another process has recorded the landing")

// Record notes that a run has landed.
func Record(q queue.Queue, id string, landed task.Landed) (*task.Task, error) {
	isNews := func(t *task.Task) error {
		if t.Landed != nil && t.Landed.Work == landed.Work {
			return errRecorded
		}
		return nil
	}
	t, err := q.ApplyAfter(id, isNews, lifecycle.Land{Landed: landed})
	if errors.Is(err, errRecorded) {
		return t, nil
	} else if !queue.Stored(err) {
		return t, err
	}
	entry := ledger.Entry{Kind: ledger.Landing, Task: t.ID, Commit: landed.Commit, Message: "into " + landed.Into}
	return t, errors.Join(dropEnv(q.Store, t), ledger.Append(q.Home, entry))
}

// dropEnv deletes the keys of a run that is over. One that has been given more to do keeps them.
func dropEnv(store runs.Store, t *task.Task) error {
	if t.Run.State.Pending() || t.Run.State == task.Starting {
		return nil
	}
	return store.DropEnv(t.ID)
}

// landing is one run's way into one branch.
type landing struct {
	store  runs.Store
	task   *task.Task
	repo   git.Repo
	into   string
	forced bool

	tip    string // of the branch, when last seen
	checks []task.Check
}

// run moves the branch, and returns the commit in it that holds the work.
func (l *landing) run(ctx context.Context) (string, error) {
	lock, err := l.repo.Lock(ctx, "land")
	if err != nil {
		return "", err
	}
	defer lock.Release()

	// This starts over whenever somebody commits to the branch while the checks run.
	for {
		l.tip, err = l.repo.Commit(git.Heads + l.into)
		if err != nil {
			return "", err
		} else if l.tip == "" {
			return "", fault.Refuse(fault.NoBranch, "%s has no branch %q; create it, or name another with --into", l.repo.Dir, l.into)
		}
		work := l.task.Run.Commit
		if landed, err := l.repo.Contains(l.tip, work); err != nil || landed {
			return work, err
		}
		result, err := l.combine(ctx)
		if err != nil {
			return "", err
		}
		if err := context.Cause(ctx); err != nil {
			return "", err
		}

		// The record is written back as it is, so that a home that could not note the landing stops it.
		if now, err := l.store.Update(l.task.ID, func(*task.Task) error { return nil }); err != nil {
			return "", err
		} else if now.Run.Commit != work || now.Verdict() != task.Approved {
			return "", fault.Fail(fault.NotApproved, "changed while it was being landed; run audit-run %s", now.ID)
		}
		switch err := l.repo.Holding(lock).Advance(l.into, l.tip, result); {
		case errors.Is(err, git.ErrMoved):
		case err != nil:
			return "", fault.Fail(fault.InTheWay, "cannot move %s, so nothing was changed: %w; clear what is in the way and land again", l.into, err)
		default:
			return result, nil
		}
	}
}

// combine returns the commit that the branch should move to: the work itself, or else a
// merge on which the checks have passed.
func (l *landing) combine(ctx context.Context) (string, error) {
	t, r := l.task, l.task.Run
	if !l.forced && len(t.Needs) == 0 {
		if kept, err := l.repo.Contains(l.tip, r.BaseCommit); err != nil {
			return "", err
		} else if !kept {
			return "", fault.Fail(fault.BaseRewritten, "%s no longer has %.12s, which this work builds on and would bring back; pass --into %[1]s to land it anyway", l.into, r.BaseCommit)
		}
	}
	if err := l.settled(); err != nil {
		return "", err
	}
	if ahead, err := l.repo.Contains(r.Commit, l.tip); err != nil || ahead {
		return r.Commit, err
	}
	c, err := checkout.Fresh(l.store.Home, t, l.tip, l.store.Dir(t.ID, "land", "checkout"), l.store.Dir(t.ID, "land"))
	if err != nil {
		return "", err
	}
	defer c.Discard()
	merged, err := c.Merge(r.Commit, fmt.Sprintf("Merge %s into %s", r.Branch, l.into), l.repo)
	if _, ok := errors.AsType[*git.Conflict](err); ok {
		return "", fault.Fail(fault.Conflict, "%s has moved, and merging gives a %w; control land --rework gives it back to the worker", l.into, err)
	} else if err != nil {
		return "", err
	}

	// The merge is fetched before any check can touch the clone.
	if err := l.repo.Take(c.Repo, merged); err != nil {
		return "", err
	}
	if commands := t.Contract().Checks(); len(commands) > 0 {
		c.Work = merged
		if err := c.Prepare(ctx, t); err != nil {
			return "", err
		}
		l.checks, err = c.Checks(ctx, commands, t.CheckTimeout(t.Audit.CheckTimeout.D()))
		if err != nil {
			return "", err
		}
	}
	if failure := checkout.Failure(l.checks); failure != "" {
		return "", fault.Fail(fault.MergeCheckFailed, "%s has moved, and on the merged result %s; control land --rework gives it back to the worker", l.into, failure)
	}
	return merged, nil
}
