// Package land puts approved work into its branch, and clears away runs that are over.
//
// Work lands through the queue of its repository and branch (see line). Whoever leads that queue stacks
// a batch of changes on the tip, lets batch decide from their checks, and moves the branch: only to a
// tree on which the checks have passed, and only from the tip that was checked. What it is about to do
// is written down first, and the next leader finishes or undoes whatever a kill has cut short.
//
// The locks are taken in this order: the lead of the queue, a slot to run checks in, the repository's
// lock on landings. A stored plan has its slot first, and so never waits for the lead.
package land

import (
	"cmp"
	"errors"

	"fleetkit/lib/fault"
	"fleetkit/lib/land/line"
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

	// These override the project file.
	Style         task.Style
	Signoff, Push *bool
}

func (o Options) terms(t *task.Task) task.Landing {
	terms := t.Project().Land
	terms.Style = cmp.Or(o.Style, terms.Style)
	terms.Signoff = *cmp.Or(o.Signoff, &terms.Signoff)
	terms.Push = *cmp.Or(o.Push, &terms.Push)
	return terms
}

// Lane is the way to a run whose record and worker are in another home, and whose commit is here.
type Lane struct {
	Load     func(id string) (*task.Task, error)
	SendBack func(task.Message) (*task.Task, error)
}

// Due reports whether a run has work to land, or else says why it may not land.
func Due(t *task.Task) (bool, error) {
	if t.IsReverted() {
		return false, fault.Fail(fault.Reverted, "has landed and been reverted; give it more to do with control send, or spawn it with --again")
	}
	if t.IsLanded() {
		return false, nil
	}

	// A scout's report is all that there is.
	return t.Kind != task.Scout, approved(t)
}

// entryFor makes every refusal that needs no look at the branch, and returns what a run asks of the
// queue. load reads the records of its dependencies.
func entryFor(t *task.Task, o Options, load func(id string) (*task.Task, error)) (*line.Entry, error) {
	r := t.Run
	e := &line.Entry{ID: t.ID, Repo: r.Repo, Branch: cmp.Or(o.Into, r.Into), Work: r.Commit, Terms: o.terms(t), MayRework: mayRework(t, o, true)}
	if e.Branch == "" {
		return nil, fault.Refuse(fault.NoBranch, "it did not start from a local branch; say where it should land with --into")
	}
	var missing missingNeeds
	if err := missing.find(t, load); err != nil {
		return nil, err
	}
	if err := missing.refusal(); err != nil && o.Into == "" {
		return nil, err
	}
	e.Needs = missing.unlanded
	e.Without = len(missing.dropped) > 0
	e.Rework = o.Rework

	// Whoever names another branch, or overrules a removed need, asks for what git merge would do. That
	// must not bring along work to which a person has said no.
	overruled := e.Branch != r.Into || len(missing.removed) > 0
	e.Whole = overruled && !e.Without && e.Terms.Style != task.Squash && !e.Terms.Push
	return e, nil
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
	case t.Rejection() != nil:
		return t.RejectionError()
	case t.Audit == nil:
		return fault.Fail(fault.NotApproved, "has not been audited; run audit-run %s", t.ID)
	case verdict == "":
		return fault.Fail(fault.NotApproved, "has changed since its audit; run audit-run %s", t.ID)
	default:
		return fault.Fail(fault.NotApproved, "has the verdict %s, and only approved work lands; see audit-run %s --report", verdict, t.ID)
	}
}

var errRecorded = errors.New("another process has recorded the landing")

// Record notes that a run has landed, or that its landing has been reverted.
func Record(q queue.Queue, id string, landed task.Landed) (*task.Task, error) {
	isNews := func(t *task.Task) error {
		sameWork := t.Landed != nil && t.Landed.Work == landed.Work
		if sameWork && (t.Landed.Reverted != nil || landed.Reverted == nil) {
			return errRecorded
		}
		return nil
	}
	t, err := q.ApplyAfter(id, isNews, lifecycle.Land{Landed: landed})
	if fault.Is(err, fault.Removed) {
		t, err = q.RecordRemoved(id, isNews, lifecycle.Land{Landed: landed})
	}
	if errors.Is(err, errRecorded) {
		return t, nil
	} else if !queue.Stored(err) {
		return t, err
	}
	return t, errors.Join(dropEnv(q.Store, t), ledger.Append(q.Home, ledgerEntry(t)))
}

func ledgerEntry(t *task.Task) ledger.Entry {
	landed := t.Landed
	if landed.Reverted == nil {
		return ledger.Entry{Kind: ledger.Landing, Task: t.ID, Commit: landed.Commit, Message: "into " + landed.Into}
	}

	// A revert counts against the model that did the work.
	entry := ledger.Entry{Kind: ledger.Revert, Task: t.ID, Commit: landed.Reverted.Commit, Message: "in " + landed.Into}
	for _, a := range t.Run.Attempts {
		if a.Purpose.Works() {
			entry.Harness = a.Harness
			entry.Model = a.Model
			entry.Role = a.Role
		}
	}
	return entry
}

// dropEnv deletes the keys of a run that is over. One that has been given more to do keeps them.
func dropEnv(store runs.Store, t *task.Task) error {
	if t.Run.State.Pending() || t.Run.State == task.Starting {
		return nil
	}
	return store.DropEnv(t.ID)
}
