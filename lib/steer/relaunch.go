package steer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Replacement says what is to differ from the run's first profile. A command can embed them in its grammar.
type Replacement struct {
	Harness string `help:"Move to this harness." placeholder:"NAME" json:"harness,omitzero"`
	Model   string `help:"Move to role:NAME, stand-in:NAME, a literal id, or inherit." placeholder:"SELECTOR" json:"model,omitzero"`
	Effort  string `help:"Move to this effort." placeholder:"LEVEL" json:"effort,omitzero"`
	Note    string `help:"Tell the replacement this." placeholder:"TEXT" json:"note,omitzero"`
	DryRun  bool   `help:"Show the new route, and change nothing." json:"dry_run,omitzero"`
}

// Relauncher relaunches runs of one home, all by its router's generation. Everything is checked
// before the record changes, and the run's supervisor does the rest from that record.
type Relauncher struct {
	Caller task.Caller
	Store  queue.Queue
	Router *dispatch.Router
	Replacement
}

// patience is how long a replacement is waited for.
const patience = 3 * time.Minute

// Relaunch returns once the replacement has started, or the run is queued with its new route.
func (l Relauncher) Relaunch(ctx context.Context, t *task.Task) (*task.Task, error) {
	route, err := l.route(ctx, t)
	if err == nil {
		err = ask.CheckRoute(l.Store.Home, t.Run.Mode, t.Budget, route)
	}
	if err != nil {
		return t, fmt.Errorf("is left as it was: %w", err)
	}
	if l.DryRun {
		t.Route = route
		return t, nil
	}
	after, stalled := l.Store.ApplyAfter(t.ID, notBusy, lifecycle.Relaunch{Route: route, Note: l.Note, By: l.Caller})
	if !queue.Stored(stalled) {
		return t, stalled
	}
	err = ledger.Append(l.Store.Home, ledger.Routed(after))
	if err := cmp.Or(err, stalled); err != nil {
		return after, err
	}
	return l.await(ctx, t.ID)
}

// route resolves the run's profiles anew. The first must be able to run: a fallback would hide that it cannot.
func (l Relauncher) route(ctx context.Context, t *task.Task) (*task.Route, error) {
	chain := make(model.Chain, len(t.Route.Chain))
	for i, m := range t.Route.Chain {
		chain[i] = m.Profile()
	}
	chain[0] = l.apply(chain[0])
	g, err := l.Router.Generation()
	if first := chain[0]; err != nil && first.Role == "" && (first.Model == "" || first.Model == model.Inherit) {
		g, err = routing.Open(l.Store.Home, t.Run.Generation) // A harness's own default owes nothing to today's files.
	}
	if err == nil {
		_, _, err = l.Router.Resolve(ctx, g, chain[:1])
	}
	if err != nil {
		return nil, err
	}
	route := *t.Route
	route.Generation, route.Reason = g.ID, "relaunched by "+l.Caller.Words()
	route.Chain, route.Skipped, err = l.Router.Resolve(ctx, g, chain)
	route.Chain = slices.CompactFunc(route.Chain, func(a, b model.Member) bool { return a.String() == b.String() })
	return &route, cmp.Or(err, context.Cause(ctx))
}

// apply returns a profile with the options' changes.
func (o Replacement) apply(p model.Profile) model.Profile {
	if o.Harness != "" && !strings.EqualFold(o.Harness, p.Harness) {
		// A role means something on another harness too, and an id does not.
		p.Harness = o.Harness
		p.Model = ""
		p.Then = nil
		p.Steering = model.Steering{} // That was about the other harness's subscription.
	}
	if o.Model != "" {
		chosen := routing.Select(p.Harness, o.Model)
		p.Model = chosen.Model
		p.Role = chosen.Role
		p.StandIn = chosen.StandIn
		p.Then = nil
	}
	p.Effort = cmp.Or(o.Effort, p.Effort)
	return p
}

func notBusy(t *task.Task) error {
	if r := t.Run; r.Finishing() || r.SupervisesPlan() || r.Stop {
		return fault.TryLater(fault.Busy, "is being audited, landed or stopped; control wait %s, then relaunch it", t.ID)
	}
	return nil
}

func (l Relauncher) await(ctx context.Context, id string) (*task.Task, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fault.TryLater(fault.Timeout,
		"its replacement has not started after %s; the relaunch goes on, so see control status %s", patience, id))
	defer cancel()
	t, err := l.Store.Await(ctx, id, func(t *task.Task) bool { return !t.Run.Supervised || !t.Run.Relaunch.Is(task.Asked, task.Trying) })
	switch {
	case err != nil:
		return t, err
	case t.Run.Relaunch.Is(task.Undone):
		return t, fault.Fail(fault.NotStarted, "its replacement did not start, so it is back on %s: %s", t.Route.Chain[0], t.Run.Relaunch.Error)
	case t.Run.Relaunch.Is(task.Done):
		return t, nil
	}
	return t, t.Err()
}
