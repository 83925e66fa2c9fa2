package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/task"
)

// Run is one record as people see it. A figure that is unknown is blank.
type Run struct {
	Task *task.Task

	ID, Lane string
	Remote   bool // its record was read from a lane
	Title    string
	State    Label
	Since    time.Time
	Group    Group
	Doing    string // the tool call in progress, or why nothing is
	Verdict  Label
	Need     *Need

	Role     string // with its tier
	Attempts []Attempt
	Model    Model // of the latest attempt that is not an audit

	Turns, Tokens, Cost string
	Context             Context
	Milestones          Progress
}

// Group is the part of a list that a run is in. They come in this order.
type Group int

// The groups.
const (
	Live    Group = iota // an agent or an audit is at work, or is waiting for a person
	Pending              // in the queue
	Ended
)

// Context is how much of the model's window the conversation fills, in percent. Zero is unknown.
type Context int

// Label is blank when the share is unknown, and stands out above 75%.
func (c Context) Label() Label {
	switch text := fmt.Sprintf("%d%%", c); {
	case c == 0:
		return Label{}
	case c > 75:
		return Label{text, Warn}
	default:
		return Label{Text: text}
	}
}

var standingTones = map[task.Standing]Tone{
	task.Standing(task.Queued): Quiet, task.Standing(task.Stopped): Quiet, task.Standing(task.Skipped): Quiet,
	task.Standing(task.Starting): Busy, task.Standing(task.Working): Busy, task.StandingAuditing: Busy, task.StandingLanding: Busy,
	task.Standing(task.Blocked): Warn, task.Standing(task.Waiting): Warn, task.StandingImpossible: Warn, task.StandingNoVerdict: Warn,
	task.Standing(task.Failed): Bad, task.Standing(task.Lost): Bad, task.StandingDisapproved: Bad, task.StandingNotLanded: Bad,
	task.StandingRejected: Quiet, task.StandingHeld: Warn, task.StandingReverted: Warn, task.StandingApproved: Good, task.StandingLanded: Good,
}

func standingLabel(s task.Standing) Label { return Label{string(s), standingTones[s]} }

// VerdictLabel words a verdict.
func VerdictLabel(v task.Verdict) Label {
	if v == task.NoVerdict {
		return standingLabel(task.StandingNoVerdict)
	}
	return standingLabel(task.Standing(v))
}

// NewRun puts a record into words.
func NewRun(t *task.Task) *Run {
	run := t.Run
	r := &Run{
		Task: t, ID: t.ID, Lane: t.Lane, Title: Gist(t.Headline()),
		State: standingLabel(cmp.Or(run.Step, t.Standing())), Since: run.Since,
		Doing:   Gist(cmp.Or(run.Activity, run.Reason)),
		Verdict: VerdictLabel(t.Verdict()), Attempts: attempts(t, run.Step == task.StandingAuditing),
		Tokens: Figure(run.Usage.Tokens()), Cost: Cost(run.Usage), Milestones: milestones(t),
		Need: needOf(t),
	}
	switch {
	case run.Step != "", run.Finishing() && run.Supervised:
		r.Group = Live
	case run.State.Pending(), run.Finishing():
		r.Group = Pending
	case run.State.Ended():
		r.Group = Ended
	}
	if t.Standing() == task.StandingLanded {
		r.Since = cmp.Or(t.Landed.At, run.Since)
	}
	if t.IsReverted() {
		r.Since = t.Landed.Reverted.At
	}
	if next := t.Next(); next != nil && !next.Person && (run.State == task.Finished || run.PendingJob() != nil) {
		r.Doing = Gist(next.Why)
	}
	if run.State == task.Waiting && !run.WakeAt.IsZero() {
		r.Doing = Join(": ", "until "+Clock(run.WakeAt), r.Doing)
	}

	var role string
	if len(t.Route.Chain) > 0 {
		role = t.Route.Chain[0].Role
	}
	if a := latestNonAudit(r.Attempts); a != nil {
		role, r.Model = a.Role, a.Answered
		if used := a.Usage.Context; used > 0 && a.ContextWindow > 0 {
			// This rounds up, since zero means unknown.
			r.Context = Context((100*used + a.ContextWindow - 1) / a.ContextWindow)
		}
	}
	r.Role = Join("/", role, string(cmp.Or(t.Route.Tier, t.Difficulty)))
	var turns int64
	for _, a := range r.Attempts {
		if a.Purpose.Works() {
			turns += int64(a.Turns)
		}
	}
	r.Turns = Figure(turns)
	return r
}

// inLine returns a copy of a run that says where it is in its landing queue. One that its worker has again
// is shown as that, and so is one whose record has got further than the reading of the queue.
func (r *Run) inLine(place task.InLine) *Run {
	done := r.Task.IsReverted() || (r.Task.IsLanded() && !place.Revert)
	if done || place.State == task.Reworking || place.State == task.Refused {
		return r
	}
	shown := *r
	shown.Need = nil
	shown.Doing = Gist(Join(": ", fmt.Sprintf("place %d in the queue of %s", place.Place, place.Into), place.Why))
	if place.State == task.Checking {
		shown.State = standingLabel(task.StandingLanding)
		shown.Group = Live
	}
	return &shown
}

func latestNonAudit(all []Attempt) *Attempt {
	for i, a := range slices.Backward(all) {
		if a.Purpose != task.Auditing {
			return &all[i]
		}
	}
	return nil
}

// Key names a run among those of all lanes.
func (r *Run) Key() string { return Join(":", r.Lane, r.ID) }

// Standing is what a run needs of a person, or else its state.
func (r *Run) Standing() Label {
	if r.Need != nil {
		return r.Need.What
	}
	return r.State
}

// VerdictBesideState is the verdict, unless the state beside it already is that word.
func (r *Run) VerdictBesideState() Label {
	if r.State == r.Verdict {
		return Label{}
	}
	return r.Verdict
}

// Done reports whether a run has done what it was for.
func (r *Run) Done() bool {
	t := r.Task
	nothingToProve := t.Standing() == task.StandingUnaudited && len(t.Contract()) == 0
	return !t.IsReverted() && (t.IsLanded() || r.Verdict.Tone == Good || nothingToProve)
}

// compare puts live runs first, in a steady order, then the queue, then the latest to end.
func (r *Run) compare(other *Run) int {
	a, b := r.Task.Run, other.Task.Run
	var within int
	switch r.Group {
	case Live:
		within = a.Created.Compare(b.Created)
	case Pending:
		within = cmp.Compare(a.Position, b.Position)
	case Ended:
		within = other.Since.Compare(r.Since)
	}
	return cmp.Or(cmp.Compare(r.Group, other.Group), within, cmp.Compare(r.ID, other.ID), cmp.Compare(r.Lane, other.Lane))
}
