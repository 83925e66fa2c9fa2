package view

import (
	"cmp"
	"slices"
	"time"

	"fleetkit/lib/task"
)

const maxReasonBytes = 600

// Need is something that will not move until a person acts.
type Need struct {
	ID      string
	Key     string // of its run, if it has one
	What    Label
	Since   time.Time
	Reason  string
	Command string // that helps; its words in capitals are for the person to fill in
}

// needOf returns what a run needs of a person, or nil.
func needOf(t *task.Task) *Need {
	next := t.Next()
	if next == nil || !next.Person {
		return nil
	}
	need := &Need{
		ID: t.ID, Key: Join(":", t.Lane, t.ID), What: standingLabel(t.Standing()), Since: t.Run.Since,
		Reason: clip(next.Why, maxReasonBytes), Command: next.Command,
	}

	// An idle run stays idle whatever its audit finds.
	if t.Run.State == task.Idle {
		need.What = standingLabel(t.Judged())
	}
	if t.Verdict() != "" && t.Audit.At.After(need.Since) {
		need.Since = t.Audit.At
	}
	return need
}

// compare puts the questions, which hold work up, before what has gone wrong, and the newest first.
func (n Need) compare(other Need) int {
	asks := func(n Need) int { return slices.Index([]Tone{Warn, Bad}, n.What.Tone) }
	return cmp.Or(asks(n)-asks(other), other.Since.Compare(n.Since), cmp.Compare(n.ID, other.ID))
}
