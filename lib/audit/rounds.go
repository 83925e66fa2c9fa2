package audit

import (
	"context"
	"errors"
	"slices"

	"fleetkit/lib/ledger"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

var errOvertaken = errors.New("the work, its contract or its verdict changed meanwhile")

// roundAfter numbers the next audit. One that reached no verdict is no round, and is replaced.
func roundAfter(last *task.Audit) int {
	switch {
	case last == nil:
		return 1
	case last.Verdict == task.NoVerdict:
		return last.Round
	}
	return last.Round + 1
}

// rounds returns every round up to and including a, which may be nil.
func rounds(a *task.Audit) []task.Audit {
	if a == nil {
		return nil
	}
	if a.Verdict == task.NoVerdict {
		return a.Earlier
	}
	alone := *a
	alone.Earlier, alone.Void = nil, false
	return append(slices.Clip(a.Earlier), alone)
}

// following makes a the round that comes after last.
func following(last *task.Audit, a task.Audit) *task.Audit {
	a.Round, a.At, a.Earlier = roundAfter(last), task.Now(), rounds(last)
	if n := len(a.Earlier); n > 0 {
		if before := a.Earlier[n-1]; before.SentBack && before.Diff == a.Diff && before.Report == a.Report && before.Revision == a.Revision {
			a.Stalled = before.Stalled%patience + 1 // it was sent back at the limit only to a new tier
		}
	}
	return &a
}

// conclude stores an audit of seen, together with the rework that it leads to, so that nobody
// can take a disapproval for final when it is not.
func conclude(ctx context.Context, store runs.Store, seen *task.Task, a *task.Audit, o Options) (t *task.Task, err error) {
	isNew := a != seen.Audit
	route := reworkRoute(ctx, store.Home, seen, a, o)
	if !isNew && route == nil {
		return seen, outcome(a)
	}
	if _, err := store.Refresh(seen.ID); err != nil {
		return seen, err
	}
	stored := false
	keep := func(t *task.Task) error {
		if t.Subject() != a.Subject || ready(t) != nil || t.Audit != nil && (seen.Audit == nil || !t.Audit.At.Equal(seen.Audit.At)) {
			return errOvertaken
		}
		if t.Audit, stored = a, true; route != nil {
			if a.SentBack = true; route != seen.Route {
				t.Route = route
				t.Run.Forgive()
			}
		}
		return nil
	}
	if route != nil {
		t, err = store.Post(seen.ID, task.Message{Text: reworkMessage(seen, a), Purpose: task.Rework}, keep)
	} else if t, err = store.Update(seen.ID, keep); err == nil {
		_, err = store.Advance()
	}
	if stored && isNew {
		err = errors.Join(err, ledger.Append(store.Home, verdictEntry(t)))
	}
	switch {
	case err != nil:
		return t, err
	case route == nil:
		return t, outcome(a)
	}
	o.notice("%s: round %d is sent back for rework: %s", t.ID, a.Round, a.Reason)
	if route != seen.Route {
		o.notice("%s: %s", t.ID, route.Reason)
		m := route.Chain[0]
		err = ledger.Append(store.Home, ledger.Entry{Kind: ledger.Route, Task: t.ID, Harness: m.Harness, Model: m.Model, Role: m.Role, Message: route.Reason})
	}
	return t, err
}

func verdictEntry(t *task.Task) ledger.Entry {
	a := t.Audit
	e := ledger.Entry{Kind: ledger.Verdict, Task: t.ID, Verdict: a.Verdict, Round: a.Round, Commit: a.Commit, Message: a.Reason}
	for _, at := range t.Run.Attempts {
		if at.Purpose.Works() {
			e.Harness, e.Model, e.Role = at.Harness, at.Model, at.Role
		}
	}
	if a.Overruled {
		e.By = ledger.Person
	} else if a.Auditor != nil {
		e.By = a.Auditor.String()
	}
	return e
}
