package audit

import (
	"context"
	"fmt"
	"slices"

	"fleetkit/lib/dispatch"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/prompt"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// reworkRoute returns the route on which the work goes back to be mended, or nil if it does not.
func reworkRoute(ctx context.Context, h *home.Home, t *task.Task, a *task.Audit, o Options) *task.Route {
	switch {
	case a.Verdict != task.Disapproved || a.Reworks() >= o.Rework || t.IsLanded():
		return nil
	case a.Stalled < task.Patience:
		return t.Route
	case t.MayClimb():
		return nil
	}
	route, err := higherTier(ctx, h, t, o)
	if err != nil {
		o.notice("%s: %d reworks changed nothing, so it stops here: %v", t.ID, task.Patience, err)
	}
	return route
}

// higherTier routes a task to the next tier that its generation has.
func higherTier(ctx context.Context, h *home.Home, t *task.Task, o Options) (*task.Route, error) {
	g, err := routing.Open(h, t.Run.Generation)
	if err != nil {
		return nil, err
	}
	router, err := dispatch.New(h, dispatch.Options{Notice: o.Notice})
	if err != nil {
		return nil, err
	}
	for _, tier := range model.Tiers[slices.Index(model.Tiers, t.Route.Tier)+1:] {
		if t.Route.Tier == "" || len(g.Dispatch.Tiers[tier]) == 0 {
			continue
		}
		route := &task.Route{
			Status: task.Clear, Tier: tier, Generation: g.ID,
			Reason: fmt.Sprintf("moved up to tier %s after %d reworks on tier %s changed nothing", tier, task.Patience, t.Route.Tier),
		}
		route.Chain, route.Skipped, err = router.Resolve(ctx, g, g.Dispatch.Tiers[tier])
		if err != nil {
			return nil, fmt.Errorf("tier %s: %w", tier, err)
		}
		if t.Kind == task.Scout {
			route.Chain = readOnly(route.Chain)
		}
		return route, nil
	}
	return nil, fmt.Errorf("there is no tier above %s", t.Route.Chain[0])
}

func readOnly(chain []model.Member) []model.Member {
	chain = slices.Clone(chain)
	for i := range chain {
		chain[i].Permissions, chain[i].Then = model.ReadOnly, nil
	}
	return chain
}

// findings is what the templates of a rework and of its findings are filled in from.
type findings struct {
	Audit   *task.Audit
	Base    string
	Amended string
	Failed  []shownCheck
	Unmet   []string
}

// reworkMessage tells the worker what the audit found.
func reworkMessage(t *task.Task, a *task.Audit) string {
	return prompt.Render("rework", findingsOf(t, a))
}

func findingsOf(t *task.Task, a *task.Audit) findings {
	found := findings{Audit: a, Base: t.Run.BaseCommit, Failed: showChecks(failedByWork(a.Checks))}
	if len(t.Run.Amendments) > 0 {
		found.Amended = t.Terms()
	}
	said := t.Statements()
	for _, item := range a.Items {
		if !item.Met && item.Item >= 1 && item.Item <= len(said) {
			found.Unmet = append(found.Unmet, said[item.Item-1]+"\n"+item.Why)
		}
	}
	return found
}
