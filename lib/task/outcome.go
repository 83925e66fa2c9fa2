package task

import (
	"cmp"
	"slices"
	"strings"

	"fleetkit/lib/fault"
)

// IsLanded reports whether the run's present commit has been landed.
func (t *Task) IsLanded() bool {
	return t.Landed != nil && t.Run != nil && t.Landed.Work == t.Run.Commit
}

// Err says why the task cannot go on down the pipe, or returns nil.
func (t *Task) Err() error {
	switch r := t.Run; r.State {
	case Failed:
		// A retry would end the same way, so none is suggested.
		if r.lastAttempt().KilledBy == "budget" {
			return fault.Fail(fault.Failed, "failed: %s", r.Reason)
		}
		if r.Cause == fault.Setup {
			return fault.Fail(fault.Failed, "failed: %s; continue it with spawn --retry, or mend its setup and run spawn --update", r.Reason)
		}
		return fault.Fail(fault.Failed, "failed: %s; see control logs %s, and continue it with spawn --retry", r.Reason, t.ID)
	case Stopped:
		return fault.Fail(fault.Stopped, "was stopped; continue it with spawn --retry")
	case Lost:
		return fault.Fail(fault.Lost, "was lost: %s; its work is kept, and spawning it again continues it", r.Reason)
	case Skipped:
		return fault.Fail(fault.Skipped, "was skipped: %s", r.Reason)
	case Blocked:
		return fault.NeedPerson(fault.Blocked, "is blocked: %s", cmp.Or(r.Reason, r.Question))
	}
	return nil
}

// Outcome is Err, or else a hold, a rejection or the error in which the stored plan ended, while that still stands.
func (t *Task) Outcome() error {
	if t.Standing() == StandingHeld {
		return t.HoldError()
	}
	if t.Standing() == StandingRejected {
		return t.RejectionError()
	}
	plan := t.Run.Finish
	if t.Run.State != Finished || plan == nil || plan.Error == nil || plan.Error.Code == fault.Rejected {
		return t.Err()
	}

	// A person has tried to land what was held, so that is how it last ended.
	if plan.Error.Code == fault.Held && t.Run.LandError != nil {
		return t.Run.LandError
	}
	achieved := t.IsLanded() || (!plan.Land && t.Verdict() == Approved)
	if achieved {
		return nil
	}
	return plan.Error
}

// AwaitsMending reports whether a stored plan has ended on a red base, and goes on when the branch moves.
func (t *Task) AwaitsMending() bool {
	r := t.Run
	return r.State == Finished && r.Finish != nil && r.Finish.RedAt != "" && fault.Is(t.Outcome(), fault.BaseRed)
}

// The causes that pass, so that the same work may succeed later with nothing changed in the task.
var (
	passingInWork = []fault.Code{fault.GaveUp, fault.Moved, fault.InTheWay, fault.Tmux, fault.BadJSON, fault.BadConfig, fault.Other}
	passingInPlan = []fault.Code{fault.Lost, fault.Moved, fault.NoVerdict, fault.InTheWay, fault.NeedsUnlanded, fault.Setup, fault.CannotSign, fault.UpstreamUnreachable, fault.BadJSON, fault.BadConfig, fault.Other}
)

// Resumable reports whether a run has stopped for a cause that passes, which is neither a
// decision nor a judgement of its work.
func (t *Task) Resumable() bool {
	r := t.Run
	switch r.State {
	case Lost:
		return true
	case Queued:
		return r.Mode == Foreground // Its terminal takes it at once, unless that has died.
	case Failed:
		return slices.Contains(passingInWork, cmp.Or(r.Cause, r.likelyCause()))
	case Finished:
		err := fault.From(t.Outcome())
		return err != nil && slices.Contains(passingInPlan, err.Code)
	}
	return false
}

// likelyCause stands in for Cause in a failed run that was stored without one.
func (r *Run) likelyCause() fault.Code {
	last := r.lastAttempt()
	switch {
	case strings.HasPrefix(r.Reason, "gave up after waiting"):
		return fault.GaveUp
	case last.Failure != nil && last.Failure.Class == Aborted && last.KilledBy == "":
		return fault.Other
	}
	return fault.Failed
}

func (r *Run) lastAttempt() Attempt {
	if len(r.Attempts) == 0 {
		return Attempt{}
	}
	return r.Attempts[len(r.Attempts)-1]
}
