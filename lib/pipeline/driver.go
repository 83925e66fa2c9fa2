// Package pipeline takes finished work through its audit, its reworks and its landing. It is the
// one driver of those, for audit-run, for control land and for the plan of spawn --finish.
//
// Every step is taken the same way: wait for the runs that must come first, then for a slot to
// run checks in, then for the run's step lock; record the beginning, do it, record the end. In
// that order nobody holds something that the one they wait for needs.
//
// A command stays with a run while it waits, and through its reworks. A stored plan does not:
// its supervisor leaves, and the queue starts another when there is something to do.
package pipeline

import (
	"context"
	"errors"

	"fleetkit/lib/audit"
	"fleetkit/lib/fault"
	"fleetkit/lib/land"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Driver drives the runs of one home.
type Driver struct {
	Queue  queue.Queue
	Lanes  lane.Set
	Notice func(format string, args ...any)

	slots  chan struct{} // These bound this command's own steps, if it has a limit.
	stored bool          // The queue has given this process its slot, for a stored plan.
	lander *land.Lander  // It is set wherever a plan has a landing.
}

// Drive takes a run through a plan, and through it again after each rework. The error says why
// the task cannot go on.
func (d Driver) Drive(ctx context.Context, t *task.Task, plan Plan) (*task.Task, error) {
	pointer, err := remote.Find(d.Queue.Home, t.ID)
	if err != nil {
		return t, err
	}
	take := d.take
	if pointer != nil && pointer.Mapping != nil {
		take = d.takeOnLane(pointer)
	}
	for {
		after, last, err := pass(ctx, t, plan.steps(d.lander), take)
		switch {
		case fault.Is(err, fault.Unfinished): // Somebody has given the worker more to do.
		case err != nil || !sentBack(after):
			return after, err
		default:
			if _, wasLanding := last.(landing); wasLanding {
				d.Notice("%s: %s, so it has gone back to its worker", t.ID, land.WhySentBack(after))
			}
			plan = plan.afterRework(after, d.Notice)
		}
		t = after
	}
}

type taker func(context.Context, *task.Task, step) (*task.Task, error)

// pass takes the steps in order, until one fails or sends the work back. It returns the last
// that it took.
func pass(ctx context.Context, t *task.Task, steps []step, take taker) (*task.Task, step, error) {
	var last step
	for _, last = range steps {
		after, err := take(ctx, t, last)
		if after != nil {
			t = after
		}
		if err != nil || sentBack(t) {
			return t, last, err
		}
	}
	return t, last, nil
}

// sentBack reports, of the record that a step has returned, whether the worker has it again.
func sentBack(t *task.Task) bool {
	return !t.IsLanded() && (t.Run.State.Pending() || t.Run.State.HoldsSlot())
}

// take takes one step for a run of this home.
func (d Driver) take(ctx context.Context, t *task.Task, s step) (*task.Task, error) {
	t, err := d.awaitTurn(ctx, t.ID, s)

	// Taking the lock of a removed run would bring its directory back.
	if err != nil || t.Run.Removed {
		return t, err
	}
	due, err := s.due(t)
	if err != nil {
		return t, err
	}
	after, err := d.takeInTurn(ctx, t, s, due)
	if errors.Is(err, errNeedsSlot) {
		return d.takeInTurn(ctx, t, s, true)
	}
	return after, err
}

var (
	errNotDue    = errors.New("the step has nothing to do")
	errNeedsSlot = errors.New("the step has become due while it waited for the lock")
)

// takeInTurn holds the run's step lock, and a slot if the step has checks to run, while it is taken.
func (d Driver) takeInTurn(ctx context.Context, t *task.Task, s step, withSlot bool) (*task.Task, error) {
	if withSlot && !s.traits().sharesChecks {
		release, err := d.awaitSlot(ctx, t)
		if err != nil {
			return t, err
		}
		defer release()
	}
	lock, err := d.Queue.LockStep(ctx, t.ID)
	if err != nil {
		return t, err
	}
	defer lock.Release()
	return d.takeLocked(ctx, t.ID, s, withSlot)
}

// takeLocked records the step around its work, so that the run's standing shows it.
func (d Driver) takeLocked(ctx context.Context, id string, s step, hasSlot bool) (*task.Task, error) {
	stillDue := func(t *task.Task) error {
		due, err := s.due(t)
		switch {
		case err != nil:
			return err
		case d.planChanged(t):
			return deferral{}
		case !due:
			return errNotDue
		case !hasSlot:
			return errNeedsSlot
		}
		return nil
	}
	t, err := d.Queue.ApplyAfter(id, stillDue, lifecycle.BeginStep{Step: s.traits().standing})
	if errors.Is(err, errNotDue) {
		return s.take(ctx, d.Queue, id)
	}
	if !queue.Stored(err) {
		return t, err
	}
	t, stepErr := s.take(ctx, d.Queue, id)

	// Neither an interruption nor a wait says anything about the work.
	end := lifecycle.EndStep{Err: stepErr}
	if ctx.Err() != nil || errors.Is(stepErr, land.ErrInLine) {
		end.Err = nil
	}

	// If this is not stored, the lock's release ends the step all the same.
	ended, err := d.Queue.ApplyAfter(id, nil, end)
	if t != nil && queue.Stored(err) {
		// The caller is to see the run as the step left it, however far a rework has got since.
		t.Run.Step = ""
		t.Run.LandError = ended.Run.LandError
		t.Run.LandChecks = ended.Run.LandChecks
		t.Describe()
	}
	return t, stepErr
}

// awaitTurn returns a run's record once its worker, and the runs that the step waits for, are out of the way.
func (d Driver) awaitTurn(ctx context.Context, id string, s step) (*task.Task, error) {
	if s.traits().awaitsWorker && !d.stored {
		if t, err := d.Queue.Await(ctx, id, audit.AtRest); err != nil {
			return t, err
		}
	}
	for {
		t, err := d.takeEdits(id)
		if err != nil {
			return t, err
		}
		awaited := s.awaits(d.Queue, t)
		if due, err := s.due(t); err != nil || !due || len(awaited) == 0 {
			return t, nil
		}
		if d.stored {
			return t, deferral{}
		}
		outOfTheWay := func(need *task.Task) bool { return need.InBranch() || need.Run.Settled() }
		if _, err := d.Queue.Await(ctx, awaited[0], outOfTheWay); err != nil && !fault.Is(err, fault.NoSuchRun) {
			return t, err
		}
	}
}

// takeEdits returns a run's record with what a person has added to its work, and says if that is anything.
func (d Driver) takeEdits(id string) (*task.Task, error) {
	before, err := d.Queue.Load(id)
	if err != nil {
		return before, err
	}
	t, err := d.Queue.TakeEdits(id)
	if err == nil && before.Run.Settled() && t.Run.Turns == before.Run.Turns && t.Run.Commit != before.Run.Commit {
		d.Notice("%s: what was changed by hand is now part of its work, at %.12s", id, t.Run.Commit)
	}
	return t, err
}

// awaitSlot keeps to this command's own limit, and then to the home's check_jobs.
func (d Driver) awaitSlot(ctx context.Context, t *task.Task) (release func(), err error) {
	if d.stored {
		return func() {}, nil
	}
	releaseOwn := func() {}
	if d.slots != nil {
		select {
		case d.slots <- struct{}{}:
			releaseOwn = func() { <-d.slots }
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	waiting := func() { d.Notice("%s: waits for its turn to run checks, as check_jobs is reached", t.ID) }
	releaseShared, err := d.Queue.AwaitCheckSlot(ctx, t, waiting)
	if err != nil {
		releaseOwn()
		return nil, err
	}
	return func() {
		releaseShared()
		releaseOwn()
	}, nil
}

// takeOnLane is take for a run whose lane keeps its record.
func (d Driver) takeOnLane(pointer *remote.Pointer) taker {
	return func(ctx context.Context, t *task.Task, s step) (*task.Task, error) {
		return s.takeOnLane(ctx, d.Lanes, pointer, t)
	}
}
