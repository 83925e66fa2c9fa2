package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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

// needOf returns what a run that is not being worked on needs of a person, or nil.
func needOf(t *task.Task, verdict task.Verdict) *Need {
	const retry = "control status {} | spawn --retry"
	r := t.Run
	need := func(what string, tone Tone, since time.Time, reason, command string) *Need {
		return &Need{
			ID: t.ID, Key: Join(":", t.Lane, t.ID), What: Label{what, tone}, Since: cmp.Or(since, r.Since),
			Reason: clip(strings.TrimSpace(reason), maxReasonBytes), Command: strings.ReplaceAll(command, "{}", t.ID),
		}
	}
	switch {
	case r.State == task.Blocked && r.Mode == task.Tmux && r.Question == "":
		return need("blocked", Warn, r.Since, r.Reason, "control attach {}")
	case r.State == task.Blocked && r.Mode == task.Foreground && r.Question == "":
		return need("blocked", Warn, r.Since, r.Reason, "control peek {}")
	case r.State == task.Blocked && !r.Prepared: // its dependencies conflict
		return need("blocked", Warn, r.Since, r.Reason, retry)
	case r.State == task.Blocked:
		return need("blocked", Warn, r.Since, cmp.Or(r.Question, r.Reason), "control send {} 'ANSWER'")
	case r.State == task.Failed:
		return need("failed", Bad, r.Since, r.Reason, retry)
	case r.State == task.Lost && t.Lane != "": // resume acts on one home
		return need("lost", Bad, r.Since, r.Reason, retry)
	case r.State == task.Lost:
		return need("lost", Bad, r.Since, r.Reason, "control resume")
	case r.State != task.Finished && r.State != task.Idle, t.IsLanded():
		return nil
	case verdict == task.Disapproved:
		return need("disapproved", Bad, t.Audit.At, cmp.Or(t.Audit.Reason, strings.Join(t.Audit.Fixes, "; ")), fmt.Sprintf("audit-run {} --rework %d", max(t.Audit.Round, 1)))
	case verdict == task.Impossible:
		return need("impossible", Warn, t.Audit.At, t.Audit.Reason, "control amend {} --brief 'BRIEF'")
	case verdict == task.NoVerdict:
		return need("no verdict", Warn, t.Audit.At, t.Audit.Reason, "audit-run {}")
	case r.Finish != nil && r.Finish.Error != nil && r.Finish.Land && verdict == task.Approved:
		return need("not landed", Bad, r.Since, r.Finish.Error.Message, "control land {}")
	case r.Finish != nil && r.Finish.Error != nil && verdict == "":
		return need("no verdict", Warn, r.Since, r.Finish.Error.Message, "audit-run {}")
	}
	return nil
}

// compare puts the questions, which hold work up, before what has gone wrong, and the newest first.
func (n Need) compare(other Need) int {
	asks := func(n Need) int { return slices.Index([]Tone{Warn, Bad}, n.What.Tone) }
	return cmp.Or(asks(n)-asks(other), other.Since.Compare(n.Since), cmp.Compare(n.ID, other.ID))
}
