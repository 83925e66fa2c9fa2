package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/ask/quota"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// heedFloor gives a task the default in place of a rule whose provider is down to the rule's floor.
// A rule that a person has named or has yet to approve stands, and so does one with no default
// behind it: its profiles keep the floor by themselves. A lane's quota is not known here.
func (r *Router) heedFloor(ctx context.Context, d *routing.Dispatch, t *task.Task, route *task.Route) (*task.Route, error) {
	named := t.Rule != 0 || r.opts.Rule != 0
	if route.Status != task.Clear || route.Rule == 0 || named || t.Lane != "" {
		return route, nil
	}
	rule := d.Rules[route.Rule-1]
	if rule.Floor.Provider == "" || (rule.NeedsApproval() && !r.opts.Approve) {
		return route, nil
	}
	if len(d.Default) == 0 && !r.takesHomesLadder(d, t) {
		return route, nil
	}
	why, err := r.downToFloor(ctx, rule.Floor)
	if why == "" {
		return route, err
	}
	instead := r.byDefault(d, t, fmt.Sprintf("rule %d fits, but %s", route.Rule, why))
	instead.Judge, instead.Confidence = route.Judge, route.Confidence
	r.explain("%s", instead.Reason)
	return instead, nil
}

// downToFloor gives the figures if every account of the harness that a floor names has reached it.
func (r *Router) downToFloor(ctx context.Context, floor model.Floor) (why string, err error) {
	agent, unknown := r.catalogs.Harnesses.Get(string(floor.Provider))
	if unknown != nil {
		return "", nil
	}
	if !r.opts.DryRun {
		if err := quota.Refresh(ctx, r.home, agent.Accounts(), quota.MaxAge); err != nil {
			return "", err
		}
	}
	floor.Scope = cmp.Or(floor.Scope, "all_models") // A rule has no one model.
	readings, err := quota.Read(r.home)
	for _, account := range agent.Accounts() {
		reading := readings.Find(quota.AccountOf(account), "").At(time.Now())
		low := quota.AtFloor(reading, floor, model.Member{}, 1)
		if len(low) == 0 || account.ChargesKey() {
			return "", err
		}
		why = fmt.Sprintf("%s has used %.4g%% of its %s window and the rule's floor is %.4g%%", reading, low[0].Used, low[0].Name, floor.MinPercent)
		why += quota.Reserved(low[0], 1)
	}
	return why, nil
}

// explainQuota gives the figures by which a run would choose from its chain now. The run
// chooses again at each attempt.
func (r *Router) explainQuota(ctx context.Context, g *routing.Generation, t *task.Task, route *task.Route) error {
	if r.opts.Explain == nil || t.Lane != "" {
		return nil
	}
	asker := ask.Asker{Home: r.home, Chain: route.Chain, Generation: g}
	prospects, err := asker.Prospects(ctx, r.opts.DryRun)
	for i, p := range prospects {
		line := fmt.Sprintf("by quota, now: %d. %s: %s", i+1, p.Name, p.Figures)
		if p.Out != "" {
			line += "; passed over: " + p.Out
		}
		r.explain("%s", line)
	}
	return err
}

// noteUnapplied names what a task's own profiles ask of the quota in vain. For the dispatch file, model-index check does.
func (r *Router) noteUnapplied(t *task.Task) {
	if r.opts.Notice == nil {
		return
	}
	note := func(key string, profiles model.Chain) {
		for _, p := range profiles {
			for _, fault := range p.Unapplied() {
				r.opts.Notice("%s: %s: %s", t.ID, key, fault)
			}
		}
	}
	note("use", t.Use)
	for _, rung := range t.OwnLadder().Rungs {
		note(task.LadderKey, rung)
	}
}
