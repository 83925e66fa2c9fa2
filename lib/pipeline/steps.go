package pipeline

import (
	"context"

	"fleetkit/lib/audit"
	"fleetkit/lib/land"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/lane/transfer"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Plan says which steps a run is to go through, and how. A step with no options is left out.
type Plan struct {
	Audit *audit.Options
	Hold  bool // Work that land.review asks a person to see stops before its landing.
	Land  *land.Options
}

// step is one thing that is done to finished work.
type step interface {
	traits() traits

	// awaits lists the runs that must get further before the step can be taken.
	awaits(queue.Queue, *task.Task) []string
	// due reports whether there is real work to do, or else says why the run may not take the step.
	// A step that is not due is still taken, to report what is already known.
	due(*task.Task) (bool, error)

	// take does the step. It returns no error when it has sent the work back to the worker.
	take(ctx context.Context, q queue.Queue, id string) (*task.Task, error)
	// takeOnLane does it for a run whose record and worker are on a lane, and whose repository is here.
	takeOnLane(context.Context, lane.Set, *remote.Pointer, *task.Task) (*task.Task, error)
}

// traits is what the driver needs to know of a step.
type traits struct {
	standing     task.Standing // The run shows this meanwhile.
	command      string        // The step's errors name this binary.
	awaitsWorker bool          // A command waits for the work to end, and does not refuse it.
	sharesChecks bool          // It takes one slot for the checks of many runs, so a run that waits for it holds none.
}

// steps is the pipeline, in order.
func (p Plan) steps(lander *land.Lander) (steps []step) {
	if p.Audit != nil {
		steps = append(steps, auditing{*p.Audit, task.Now()})
	}
	if p.Hold {
		steps = append(steps, holding{})
	}
	if p.Land != nil {
		steps = append(steps, landing{*p.Land, lander})
	}
	return steps
}

// afterRework is the plan for the commit that comes back from the worker.
func (p Plan) afterRework(t *task.Task, notice func(string, ...any)) Plan {
	// The new commit is held to the standard of the old: no auditor where there was none.
	next := audit.Options{ChecksOnly: t.Audit.ChecksOnly, CheckTimeout: t.Audit.CheckTimeout.D(), Notice: notice}
	next.Independent = t.Run.Finish != nil && t.Run.Finish.Independent
	if p.Audit != nil {
		next = *p.Audit
		next.Again = false
	}
	p.Audit = &next
	return p
}

type auditing struct {
	audit.Options
	asked task.Time
}

func (auditing) traits() traits {
	return traits{standing: task.StandingAuditing, command: "audit-run", awaitsWorker: true}
}

func (auditing) awaits(queue.Queue, *task.Task) []string { return nil }
func (a auditing) due(t *task.Task) (bool, error)        { return a.Due(t, a.asked), audit.Ready(t) }

func (a auditing) take(ctx context.Context, q queue.Queue, id string) (*task.Task, error) {
	t, err := audit.Judge(ctx, q, id, a.Options, a.asked)
	if err != nil || sentBack(t) {
		return t, err
	}
	return audit.StoreCheckTimeout(q.Store, t, a.CheckTimeout)
}

func (a auditing) takeOnLane(ctx context.Context, lanes lane.Set, p *remote.Pointer, _ *task.Task) (*task.Task, error) {
	return transfer.Audit(ctx, lanes, p, a.ChecksOnly)
}

// holding is only in stored plans: whoever runs control land is the person that the work waits for.
type holding struct{}

func (holding) traits() traits                          { return traits{standing: task.StandingHeld, command: "control"} }
func (holding) awaits(queue.Queue, *task.Task) []string { return nil }
func (holding) due(t *task.Task) (bool, error)          { return false, t.HoldError() }

func (holding) take(_ context.Context, q queue.Queue, id string) (*task.Task, error) {
	return q.Load(id)
}

func (holding) takeOnLane(_ context.Context, _ lane.Set, _ *remote.Pointer, t *task.Task) (*task.Task, error) {
	return t, t.HoldError()
}

type landing struct {
	land.Options
	lander *land.Lander
}

func (landing) traits() traits {
	return traits{standing: task.StandingLanding, command: "control", sharesChecks: true}
}

func (landing) due(t *task.Task) (bool, error) { return land.Due(t) }

func (landing) awaits(q queue.Queue, t *task.Task) []string { return q.AwaitedLandings(t) }

func (l landing) take(ctx context.Context, _ queue.Queue, id string) (*task.Task, error) {
	return l.lander.Land(ctx, id, l.Options)
}

func (l landing) takeOnLane(ctx context.Context, lanes lane.Set, p *remote.Pointer, t *task.Task) (*task.Task, error) {
	return transfer.Land(ctx, lanes, l.lander, p, t, l.Options)
}
