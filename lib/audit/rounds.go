package audit

import (
	"context"
	"errors"
	"slices"

	"fleetkit/lib/ladder"
	"fleetkit/lib/ledger"
	"fleetkit/lib/prompt"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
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
	a.Round = roundAfter(last)
	a.At = task.Now()
	a.Earlier = rounds(last)
	if len(a.Earlier) == 0 {
		return &a
	}
	before := a.Earlier[len(a.Earlier)-1]

	// Work that had used up its patience went back on a new tier, where the count starts again.
	if before.SentBack && sameWork(&before, &a) {
		a.Stalled = before.Stalled%task.Patience + 1
	}
	return &a
}

// sameWork reports whether two audits judged the same change by the same terms, whatever its commits.
func sameWork(a, b *task.Audit) bool {
	return a.Diff == b.Diff && a.Report == b.Report && a.Revision == b.Revision
}

// conclude stores an audit of seen, together with the rework or the climb that it leads to, so that
// nobody can take a disapproval for final when it is not.
func conclude(ctx context.Context, q queue.Queue, seen *task.Task, a *task.Audit, o Options) (*task.Task, error) {
	isNew := a != seen.Audit
	route := reworkRoute(ctx, q.Home, seen, a, o)
	climbs := route == nil && a.Verdict == task.Disapproved && ladder.Climbs(q.Home, seen, o.notice)
	if !isNew && route == nil && !climbs {
		return seen, a.Err()
	}
	if _, err := q.TakeEdits(seen.ID); err != nil {
		return seen, err
	}
	judge := lifecycle.Judge{Audit: a}
	if route != seen.Route {
		judge.Route = route
	}
	events := []lifecycle.Event{judge}
	if route != nil {
		a.SentBack = true
		events = append(events, lifecycle.Post{Message: task.Message{Text: reworkMessage(seen, a), Purpose: task.Rework}})
	}
	if climbs {
		a.Discarded = true
		events = append(events, lifecycle.Climb{Reason: a.Reason, Findings: prompt.Render("findings", findingsOf(seen, a))})
	}
	notOvertaken := func(t *task.Task) error {
		lostLadder := climbs && !t.MayClimb()
		if t.Subject() != a.Subject || Ready(t) != nil || !auditedAt(t).Equal(auditedAt(seen)) || lostLadder {
			return errOvertaken
		}
		return nil
	}
	t, err := q.ApplyAfter(seen.ID, notOvertaken, events...)
	if err != nil && queue.Stored(err) {
		o.notice("%s: %v", t.ID, err)
		err = nil
	}
	if isNew && err == nil {
		err = ledger.Append(q.Home, verdictEntry(t))
	}
	if err != nil {
		return t, err
	}

	if climbs {
		o.notice("%s: round %d discards the work of %s, and the next rung takes the task: %s", t.ID, a.Round, t.Run.LastDiscarded().Worker, a.Reason)
		return t, nil
	}

	// The audit has found that a new commit makes the change which was rejected.
	if err := t.RejectionError(); err != nil && route == nil {
		return t, err
	}
	if a.ChecksOnly && len(t.Run.Demands()) > 0 {
		o.notice("%s: no auditor has judged whether the reason for its rejection is met", t.ID)
	}

	// Only a stored plan holds flagged work, so whoever pipes it into a landing is at least told.
	if flags := t.FlagsToReview(); flags != "" && a.Verdict == task.Approved {
		o.notice("%s: is approved, but flagged %s; audit-run %[1]s --report says more", t.ID, flags)
	}
	if route == nil {
		return t, a.Err()
	}
	o.notice("%s: round %d is sent back for rework: %s", t.ID, a.Round, a.Reason)
	if route != seen.Route {
		o.notice("%s: %s", t.ID, route.Reason)
		err = ledger.Append(q.Home, ledger.Routed(t))
	}
	return t, err
}

func auditedAt(t *task.Task) task.Time {
	if t.Audit == nil {
		return task.Time{}
	}
	return t.Audit.At
}

func verdictEntry(t *task.Task) ledger.Entry {
	a := t.Audit
	e := ledger.Judged(t)
	e.Verdict, e.Message = a.Verdict, a.Reason
	e.Round, e.Commit = a.Round, a.Commit
	if a.Overruled {
		e.By = ledger.Overruler(a.Agent)
	} else if a.Auditor != nil {
		e.By = a.Auditor.String()
	}
	return e
}
