package lifecycle

import (
	"errors"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

var (
	errPlanStopped = fault.Fail(fault.Stopped, "its audit or landing was stopped; continue it with spawn --retry")
	errNewTerms    = fault.Fail(fault.NotApproved, "its terms have changed since its audit; continue it with spawn --retry")
)

// Plan stores what is to follow the work, or takes up a plan that has ended.
type Plan struct{ Finish task.Finish }

func (e Plan) record(t *task.Task) {
	r := t.Run
	if r.Finishing() && r.Finish.SameSteps(e.Finish) {
		return
	}
	r.Finish = new(e.Finish.Steps())
	if r.State == task.Finished {
		beginPlan(r)
	}
}

// BeginStep says that a step of the pipeline is at work on the run.
type BeginStep struct{ Step task.Standing }

func (e BeginStep) record(t *task.Task) { t.Run.Step = e.Step }

// EndStep says that it no longer is, and why it failed if it did.
type EndStep struct{ Err error }

func (e EndStep) record(t *task.Task) {
	r := t.Run
	if r.Step == task.StandingLanding {
		r.LandError = fault.From(e.Err)
		r.LandChecks = nil
		if refusal, ok := errors.AsType[*task.LandRefusal](e.Err); ok {
			r.LandChecks = refusal.Checks
		}
	}
	r.Step = ""
}

// Judge stores a verdict. Route, if set, is the one on which the rework is to be done.
type Judge struct {
	Audit *task.Audit
	Route *task.Route
}

func (e Judge) record(t *task.Task) {
	t.Audit = e.Audit
	t.Run.LandError = nil
	t.Run.LandChecks = nil
	if e.Route != nil {
		t.Route = e.Route
		t.Run.Forgive()
	}
	plan := t.Run.Finish
	if plan == nil {
		return
	}
	plan.Deaths = 0

	// Whatever the plan ended in, it was not about this verdict.
	if plan.Error != nil {
		plan.Error = fault.From(e.Audit.Err())
	}
}

// Overrule stores a person's approval, which takes back every rejection. A stored plan goes on from there.
type Overrule struct{ Audit *task.Audit }

func (e Overrule) record(t *task.Task) {
	Judge{Audit: e.Audit}.record(t)
	for i := range t.Run.Rejections {
		t.Run.Rejections[i].Withdrawn = true
	}
	plan := t.Run.Finish
	if plan != nil && plan.Land && t.Run.State == task.Finished {
		beginPlan(t.Run)
	}
}

// Reject stores a rejection, and ends a stored plan that waits. One that has a supervisor meets the
// rejection at its next step.
type Reject struct{ Rejection task.Rejection }

func (e Reject) record(t *task.Task) {
	r := t.Run
	r.Rejections = append(r.Rejections, e.Rejection)
	if r.Finish != nil && !r.Supervised {
		endPlan(r, t.RejectionError())
	}
}

// Land says where the work went.
type Land struct{ Landed task.Landed }

func (e Land) record(t *task.Task) {
	t.Landed = &e.Landed
	t.Run.LandError = nil
	t.Run.LandChecks = nil
}

// Defer says that a stored plan has to wait, and needs no supervisor meanwhile. It waits for
// an auditor until a time or, with none given, only until the queue finds nothing in its way.
type Defer struct{ Until task.Time }

func (e Defer) record(t *task.Task) {
	r := t.Run
	if r.Stop {
		endPlan(r, errPlanStopped)
	}
	r.WakeAt = e.Until
	if !e.Until.IsZero() && r.Finish.Deferred.IsZero() {
		r.Finish.Deferred = task.Now()
	}
	releaseSupervisor(r)
}

// Leave says that a supervisor has taken the stored plan as far as it goes.
type Leave struct {
	Err   error
	RedAt string // with the error base-red: where the branch is known to be red
}

func (e Leave) record(t *task.Task) {
	r := t.Run
	unfinished := e.Err != nil || r.Finish.Renewed
	switch {
	case r.Stop && unfinished:
		endPlan(r, errPlanStopped)
	case r.Finish.Renewed: // It stays due, for the next supervisor.
	default:
		endPlan(r, e.Err)
		r.Finish.RedAt = e.RedAt
	}
	releaseSupervisor(r)
}

// beginPlan makes a finished run's plan due. A supervisor that is at work on it may be past
// the step that now matters, so its leaving must not end the plan.
func beginPlan(r *task.Run) {
	endPlan(r, nil)
	r.Finish.Due = true
	r.Finish.Renewed = r.Supervised
	r.LandError = nil
	r.WakeAt = task.Time{}
}

func endPlan(r *task.Run, outcome error) {
	*r.Finish = r.Finish.Steps()
	r.Finish.Error = fault.From(outcome)
}
