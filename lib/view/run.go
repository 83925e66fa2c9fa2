package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/runs"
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
	Stage    Stage
	Doing    string // the tool call in progress, or why nothing is
	Verdict  Label
	Need     *Need

	Role     string // and tier
	Attempts []Attempt
	Model    Model // of the latest attempt that is not an audit

	Turns, Tokens, Cost string
	Context             Context
	Milestones          Progress
}

// Stage groups the states. Runs are listed in this order.
type Stage int

// The stages.
const (
	Live    Stage = iota // an agent or an audit is at work, or is waiting for a person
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

var stateTones = map[task.State]Tone{
	task.Queued: Quiet, task.Starting: Busy, task.Working: Busy, task.Blocked: Warn, task.Waiting: Warn,
	task.Failed: Bad, task.Lost: Bad, task.Stopped: Quiet, task.Skipped: Quiet,
}

// VerdictLabel words a verdict.
func VerdictLabel(v task.Verdict) Label {
	switch v {
	case task.Approved:
		return Label{string(v), Good}
	case task.NoVerdict:
		return Label{"no verdict", Warn}
	}
	return Label{string(v), Bad}
}

// Examine is NewRun for a run of this home, whose lock says whether it is being audited.
func Examine(store runs.Store, t *task.Task) *Run {
	resting := t.Run.State == task.Finished || t.Run.State == task.Idle
	return NewRun(t, resting && !t.IsLanded() && store.Auditing(t.ID))
}

var auditingLabel = Label{"auditing", Busy}

// NewRun puts a record into words.
func NewRun(t *task.Task, auditing bool) *Run {
	run, verdict := t.Run, t.Verdict()
	r := &Run{
		Task: t, ID: t.ID, Lane: t.Lane, Title: Gist(t.Brief),
		State: Label{string(run.State), stateTones[run.State]}, Since: run.Since,
		Doing:   Gist(cmp.Or(run.Activity, run.Reason)),
		Verdict: VerdictLabel(verdict), Attempts: attempts(t, auditing),
		Tokens: Figure(run.Usage.Tokens()), Cost: Cost(run.Usage), Milestones: milestones(t),
	}
	switch {
	case auditing:
		r.State = auditingLabel
	case run.Finishing():
		r.State = Label{"finishing", Busy}
	case run.State == task.Finished && t.IsLanded():
		r.State, r.Stage, r.Since = Label{"landed", Good}, Ended, cmp.Or(t.Landed.At, run.Since)
	case run.State.Pending():
		r.Stage = Pending
	case run.State.Ended():
		r.Stage = Ended
	}
	if run.State == task.Waiting && !run.WakeAt.IsZero() {
		r.Doing = Join(": ", "until "+Clock(run.WakeAt), r.Doing)
	}
	if r.State.Tone != Busy {
		r.Need = needOf(t, verdict)
	}

	var role string
	if len(t.Route.Chain) > 0 {
		role = t.Route.Chain[0].Role
	}
	if a := latestNonAudit(r.Attempts); a != nil {
		role, r.Model = a.Role, a.Answered
		if used := a.Usage.Context; used > 0 && a.ContextWindow > 0 {
			r.Context = Context((100*used + a.ContextWindow - 1) / a.ContextWindow) // up, so that a little is not unknown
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

// Done reports whether a run has done what it was for.
func (r *Run) Done() bool {
	t := r.Task
	return t.IsLanded() || r.Verdict.Tone == Good || t.Run.State == task.Finished && r.Need == nil && len(t.Contract()) == 0
}

// compare puts live runs first, in a steady order, then the queue, then the latest to end.
func (r *Run) compare(other *Run) int {
	a, b := r.Task.Run, other.Task.Run
	var within int
	switch r.Stage {
	case Live:
		within = a.Created.Compare(b.Created)
	case Pending:
		within = cmp.Compare(a.Position, b.Position)
	case Ended:
		within = other.Since.Compare(r.Since)
	}
	return cmp.Or(cmp.Compare(r.Stage, other.Stage), within, cmp.Compare(r.ID, other.ID), cmp.Compare(r.Lane, other.Lane))
}
