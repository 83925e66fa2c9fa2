package pipeline

import (
	"context"
	"errors"
	"time"

	"fleetkit/lib/audit"
	"fleetkit/lib/fault"
	"fleetkit/lib/land"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// shortWait is the longest that a stored plan keeps its slot while every auditor is cooling down.
// After a longer one the checks are run again.
const shortWait = time.Minute

// deferral ends a pass of a stored plan that has to wait: until a time, or else for other runs to land.
type deferral struct{ until time.Time }

func (deferral) Error() string { return "the stored plan has to wait" }

// Finish takes a run through its stored plan once, as the supervisor that the queue has started
// for that. It returns the event with which the supervisor is to leave.
func (d Driver) Finish(ctx context.Context, t *task.Task) lifecycle.Event {
	d.stored = true
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	plan := func(t *task.Task) Plan { return d.storedPlan(t.Run.Finish, cancel) }
	_, last, err := pass(ctx, t, plan, d.take)
	if wait, ok := errors.AsType[deferral](err); ok {
		return lifecycle.Defer{Until: wait.until}
	}

	// A worker that has been given more to do makes the plan due again when it finishes.
	if err == nil || fault.Is(err, fault.Unfinished) {
		return lifecycle.Leave{}
	}
	outcome := fault.From(err)
	outcome.Stage = last.command()
	return lifecycle.Leave{Err: outcome}
}

func (d Driver) storedPlan(stored *task.Finish, cancel context.CancelCauseFunc) Plan {
	plan := Plan{Audit: &audit.Options{Rework: stored.Rework, ChecksOnly: stored.ChecksOnly, Notice: d.Notice}}
	if stored.Land {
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

// outOfPatience reports whether a plan has waited for an auditor as long as a worker would for a model.
func (d Driver) outOfPatience(stored *task.Finish) bool {
	settings, err := d.Queue.Home.Settings()
	return err == nil && !stored.Deferred.IsZero() && time.Since(stored.Deferred) > settings.Recovery.GiveUp.D()
}
