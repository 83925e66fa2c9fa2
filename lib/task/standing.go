package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// Next says why a run is not moving, and which command moves it or shows more.
type Next struct {
	Why     string `json:"why"`
	Command string `json:"command"`         // Its words in capitals are for a person to fill in.
	Person  bool   `json:"person,omitzero"` // Something is wrong, or is asked, and waits for a person.
}

// Describe brings up to date the fields that are there only for readers of the record.
func (t *Task) Describe() {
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

// planError is the error in which the stored plan ended, unless that was a verdict, a rejection or a hold: the
// record holds those, and a later audit replaces them.
func (t *Task) planError() *fault.Error {
	plan := t.Run.Finish
	if plan == nil || plan.Error == nil {
		return nil
	}
	if slices.Contains([]fault.Code{fault.Disapproved, fault.Impossible, fault.NoVerdict, fault.Rejected, fault.Held}, plan.Error.Code) {
		return nil
	}
	return plan.Error
}

// Next works out what a run waits for. It is nil for one that is being worked on, or is done.
func (t *Task) Next() *Next {
	next := t.nextOfWork()
	if t.Run.State == Finished || t.Run.State == Idle {
		next = t.nextOfPipeline()
	}
	if next == nil {
		return nil
	}

	// control resume acts on one home, so it does not reach a lane.
	if t.Lane == "" && t.Resumable() {
		next.Command = "control resume"
	}
	next.Why = strings.TrimSpace(next.Why)
	next.Command = strings.ReplaceAll(next.Command, "{}", t.ID)
	return next
}

const retryCommand = "control status {} | spawn --retry"

func waits(why, command string) *Next       { return &Next{Why: why, Command: command} }
func needsPerson(why, command string) *Next { return &Next{Why: why, Command: command, Person: true} }

func (t *Task) nextOfWork() *Next {
	r := t.Run
	switch r.State {
	case Queued:
		return waits(t.whyQueued(), "control queue")
	case Waiting:
		return waits(r.Reason, "control health")
	case Blocked:
		return needsPerson(cmp.Or(r.Question, r.Reason), r.unblockCommand())
	case Failed, Lost:
		return needsPerson(r.Reason, retryCommand)
	case Stopped:
		return waits("it was stopped", retryCommand)
	case Skipped:
		return waits(r.Reason, "control status "+strings.Join(t.Needs, " "))
	}
	return nil
}

func (t *Task) whyQueued() string {
	switch needs := strings.Join(t.Needs, ", "); {
	case t.Run.AwaitsLandings():
		return "its dependencies conflict, so it waits until they have landed: " + needs
	case needs != "" && !t.Run.Prepared:
		return "it waits for its turn in the queue, and for what it needs: " + needs
	}
	return "it waits for its turn in the queue"
}

func (r *Run) unblockCommand() string {
	switch {
	case !r.Prepared:
		return retryCommand
	case r.Question == "" && r.Mode == Tmux:
		return "control attach {}"
	case r.Question == "" && r.Mode == Foreground:
		return "control peek {}"
	}
	return "control send {} 'ANSWER'"
}

func (t *Task) nextOfPipeline() *Next {
	r := t.Run
	switch {
	case t.RejectionError() != nil:
		return waits("it "+t.Rejection().String(), "control reject {} --rework --reason 'REASON'")
	case t.IsLanded(), r.Step != "", r.Finishing() && r.Supervised:
		return nil
	case r.Finishing() && !r.WakeAt.IsZero() && r.LandError != nil:
		return waits(r.LandError.Message+"; it is tried again by itself", "control land {}")
	case r.Finishing() && r.Finish.Land && t.Judged() == StandingApproved && t.Kind != Scout:
		return waits("it waits for its turn to land in "+r.Into, "control queue landings")
	case r.Finishing() && !r.WakeAt.IsZero():
		return waits("every auditor is out of action", "control health")
	case r.Finishing():
		return waits("it waits for its turn to be audited or landed", "control wait {}")
	}
	if t.AwaitsMending() && t.Verdict() == Approved {
		return needsPerson(t.Outcome().Error()+"; it is tried again when "+r.Into+" moves", "control land {}")
	}
	if t.AwaitsMending() {
		return needsPerson(t.Outcome().Error()+"; it is tried again when "+r.Into+" moves", "audit-run {} --report")
	}
	switch t.Judged() {
	case StandingDisapproved:
		why := cmp.Or(t.Audit.Reason, strings.Join(t.Audit.Fixes, "; "))
		return needsPerson(why, fmt.Sprintf("audit-run {} --rework %d", t.Audit.Reworks()+1))
	case StandingImpossible:
		if t.Audit.NoChange {
			return needsPerson(t.Audit.Reason, "control approve {} --reason 'REASON'")
		}
		return needsPerson(t.Audit.Reason, "control amend {} --brief 'BRIEF'")
	case StandingNoVerdict:
		if err := t.auditError(); err != nil {
			return needsPerson(err.Message, "audit-run {}")
		}
		if t.Audit.BaseRed {
			return needsPerson(t.Audit.Reason, "control refresh {} | audit-run")
		}
		return needsPerson(t.Audit.Reason, "audit-run {}")
	case StandingHeld:
		return needsPerson(t.whyHeld(), "control land {}")
	case StandingNotLanded:
		return t.landingAgain()
	case StandingApproved:
		if t.Kind == Scout {
			return nil
		}
		return waits("it is approved, and has not landed", "control land {}")
	}
	if r.State == Idle {
		return waits("its agent waits for a message", "control send {} 'MESSAGE'")
	}
	return waits("its work has not been audited", "audit-run {}")
}

func (t *Task) landingAgain() *Next {
	err := t.landError()
	if err.Code == fault.Conflict || err.Code == fault.MergeCheckFailed {
		return needsPerson(err.Message, "control land {} --rework")
	}
	return needsPerson(err.Message, "control land {}")
}
