package pipeline

import (
	"context"
	"errors"
	"time"

	"fleetkit/lib/audit"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/land"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// shortWait is the longest that a stored plan keeps its slot while every auditor is cooling down.
// After a longer one the checks are run again.
const shortWait = time.Minute

// personsPause is how long a stored plan waits before it looks again at a checkout in which a person is merging.
const personsPause = 10 * time.Second

// deferral ends a pass of a stored plan that has to wait: until a time, or else until the queue
// finds nothing in its way.
type deferral struct{ until time.Time }

func (deferral) Error() string { return "the stored plan has to wait" }

// Finish takes a run through its stored plan once, as the supervisor that the queue has started
// for that. It returns the event with which the supervisor is to leave.
func (d Driver) Finish(ctx context.Context, t *task.Task) lifecycle.Event {
	d.stored = true
	d.lander = &land.Lander{Queue: d.Queue, Notice: d.Notice, Stored: true}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	// The tip is read first, so that a mend which comes during the checks is not missed.
	tip, _ := git.At(t.Run.Repo).Tip(t.Run.Into) // A step that needs the branch reports on it.
	if auditFoundBaseRed(t) {
		refreshed, err := land.Refresh(ctx, d.Queue, t.ID, land.Refreshing{Rework: t.Run.Finish.Rework})
		switch {
		case fault.Is(err, fault.NeedsUnlanded), fault.Is(err, fault.UpstreamUnreachable): // It goes on waiting for the branch.
			return lifecycle.Leave{Err: fault.TryLater(fault.BaseRed, "%s", t.Audit.Reason), RedAt: tip}
		case err != nil || refreshed.Run.State != task.Finished:
			return lifecycle.Leave{Err: err}
		}
		t = refreshed
	}

	after, last, err := pass(ctx, t, d.storedPlan(t.Run.Finish, cancel).steps(d.lander), d.take)
	if wait, ok := errors.AsType[deferral](err); ok {
		return lifecycle.Defer{Until: wait.until}
	}
	if errors.Is(err, land.ErrInLine) {
		return lifecycle.Defer{}
	}
	if fault.Is(err, fault.UpstreamUnreachable) && !d.outOfPatience(t.Run.Finish) {
		return lifecycle.Defer{Until: time.Now().Add(shortWait)}
	}

	// A person's merge or rebase ends by itself, unlike an edit that is in the way.
	if fault.Is(err, fault.InTheWay) && git.At(t.Run.Repo).HalfDone() != "" && !d.outOfPatience(t.Run.Finish) {
		return lifecycle.Defer{Until: time.Now().Add(personsPause)}
	}

	// A worker that has been given more to do makes the plan due again when it finishes.
	if err == nil || fault.Is(err, fault.Unfinished) {
		return lifecycle.Leave{}
	}
	outcome := fault.From(err)
	outcome.Stage = last.traits().command
	if !fault.Is(err, fault.BaseRed) || tip == "" {
		return lifecycle.Leave{Err: outcome}
	}

	// An audit knows only of the run's base, and the branch may have been mended since that.
	if after != nil && auditFoundBaseRed(after) {
		tip = after.Run.BaseCommit
	}

	// A landing may have been tried by another process, and on the upstream.
	if red, ok := errors.AsType[*task.LandRefusal](err); ok {
		tip = red.Tip
	}
	return lifecycle.Leave{Err: outcome, RedAt: tip}
}

func auditFoundBaseRed(t *task.Task) bool {
	return t.Verdict() == task.NoVerdict && t.Audit.BaseRed && t.Run.Into != ""
}

// planChanged reports whether this pass is of a plan that has since been replaced. The new one
// starts from its first step, since it may ask more of the audit.
func (d Driver) planChanged(t *task.Task) bool { return d.stored && t.Run.Finish.Renewed }

func (d Driver) storedPlan(stored *task.Finish, cancel context.CancelCauseFunc) Plan {
	plan := Plan{Audit: &audit.Options{Rework: stored.Rework, ChecksOnly: stored.ChecksOnly, Independent: stored.Independent, Notice: d.Notice}}
	if stored.Land {
		plan.Hold = true
		plan.Land = &land.Options{Rework: stored.Rework}
	}
	if d.outOfPatience(stored) {
		plan.Audit.Timeout = shortWait
		return plan
	}
	plan.Audit.OnCooling = func(until time.Time) {
		if time.Until(until) > shortWait {
			cancel(deferral{until})
		}
	}
	return plan
}

// outOfPatience reports whether a plan has waited for an auditor or an upstream as long as a worker would for a model.
func (d Driver) outOfPatience(stored *task.Finish) bool {
	settings, err := d.Queue.Home.Settings()
	return err == nil && !stored.Deferred.IsZero() && time.Since(stored.Deferred) > settings.Recovery.GiveUp.D()
}
