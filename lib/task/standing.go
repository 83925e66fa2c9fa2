package task

import (
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
)

// Standing is one word for where a task stands in the whole pipeline. It is the run's state,
// except that a finished run has one of the FinishedStandings.
type Standing string

// The standings of a finished run.
const (
	StandingUnaudited   Standing = "unaudited"
	StandingAuditing    Standing = "auditing"
	StandingApproved    Standing = "approved"
	StandingDisapproved Standing = "disapproved"
	StandingImpossible  Standing = "impossible"
	StandingNoVerdict   Standing = "no-verdict"
	StandingRejected    Standing = "rejected"
	StandingHeld        Standing = "held"
	StandingLanding     Standing = "landing"
	StandingNotLanded   Standing = "not-landed"
	StandingLanded      Standing = "landed"
	StandingReverted    Standing = "reverted"
)

// FinishedStandings lists them, in the order of the pipeline.
var FinishedStandings = []Standing{
	StandingUnaudited, StandingAuditing, StandingApproved, StandingDisapproved, StandingImpossible,
	StandingNoVerdict, StandingRejected, StandingHeld, StandingLanding, StandingNotLanded, StandingLanded, StandingReverted,
}

// UnmarshalText accepts the standings.
func (s *Standing) UnmarshalText(text []byte) error {
	var all []Standing
	for _, state := range states {
		if state == Finished {
			all = append(all, FinishedStandings...)
		} else {
			all = append(all, Standing(state))
		}
	}
	return jsonx.OneOf(s, text, all...)
}

// Describe brings up to date the fields that are there only for readers of the record.
func (t *Task) Describe() {
	if !t.Run.Supervised && t.Run.Step == "" {
		t.Run.Job = nil // A process that was killed has left it there.
	}
	t.Run.Standing = t.Standing()
	t.Run.Next = t.Next()
	if t.Audit != nil {
		t.Audit.Void = t.Verdict() == ""
	}
}

// Standing works out where a task stands.
func (t *Task) Standing() Standing {
	r := t.Run
	switch {
	case r.State != Finished:
		return Standing(r.State)
	case t.IsReverted():
		return StandingReverted
	case t.IsLanded():
		return StandingLanded
	case r.Step != "" && t.Rejection() == nil:
		return r.Step
	}
	return t.Judged()
}

// Judged is what the audits and landings so far have made of a run's present work.
func (t *Task) Judged() Standing {
	switch verdict := t.Verdict(); {
	case t.Rejection() != nil:
		return StandingRejected
	case verdict == Approved && t.landError() != nil:
		return StandingNotLanded
	case t.Held():
		return StandingHeld
	case verdict == NoVerdict, verdict == "" && t.auditError() != nil:
		return StandingNoVerdict
	case verdict == "":
		return StandingUnaudited
	default:
		return Standing(verdict)
	}
}

// landError says why approved work has not landed, if that was tried.
func (t *Task) landError() *fault.Error {
	plan := t.Run.Finish
	if t.Run.LandError != nil || plan == nil || !plan.Land {
		return t.Run.LandError
	}
	return t.planError()
}

// auditError says why the stored plan ended before it had a verdict.
func (t *Task) auditError() *fault.Error {
	if err := t.planError(); err != nil && err.Stage != "control" {
		return err
	}
	return nil
}

// planError is the error in which the stored plan ended, unless that was a verdict, its lapse, a rejection or a
// hold: the record holds those, and a later audit replaces them.
func (t *Task) planError() *fault.Error {
	plan := t.Run.Finish
	if plan == nil || plan.Error == nil {
		return nil
	}
	if slices.Contains([]fault.Code{fault.Disapproved, fault.Impossible, fault.NoVerdict, fault.Rejected, fault.Held, fault.NotApproved}, plan.Error.Code) {
		return nil
	}
	return plan.Error
}
