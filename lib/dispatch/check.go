package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// Check makes a piped route fit to start in this home. It must be clear and be what its
// generation gives. Members that today's vetoes, the catalogs or the installed harnesses rule
// out move to Skipped, and what is known of the others is taken afresh, not from the pipe.
func (r *Router) Check(ctx context.Context, t *task.Task) error {
	route := t.Route
	if route == nil || !slices.Contains([]task.RouteStatus{task.Clear, task.Ambiguous, task.Escalate}, route.Status) {
		return altered("it has no valid status")
	}
	if err := r.needsPerson(t); err != nil {
		return err
	}
	g, err := r.generation(route.Generation)
	if err != nil {
		return err
	}
	if route.Rule < 0 || route.Rule > len(g.Dispatch.Rules) {
		return altered(fmt.Sprint("it is not for rule ", cmp.Or(t.Rule, route.Rule)))
	}
	src := r.sourceOf(g.Dispatch, t, route)
	if !src.own && t.Rule != 0 && t.Rule != route.Rule {
		return altered(fmt.Sprint("it is not for rule ", t.Rule))
	}
	if err := r.matchSource(ctx, g, t, src); err != nil {
		return err
	}
	var found resolution
	if src.ladder.IsSet() {
		found, err = r.checkLadder(ctx, g, t, src.ladder)
	} else {
		found, err = r.checkChain(ctx, g, t, src.chain)
	}
	if err != nil {
		return err
	}
	return cmp.Or(r.fill(g, t, route, src, found), ctx.Err())
}

// matchSource sees to it that a route has a ladder just when its source does. That may have changed
// for the default, since spawn --check can give a task its first check after it was routed.
func (r *Router) matchSource(ctx context.Context, g *routing.Generation, t *task.Task, src source) error {
	route := t.Route
	switch {
	case src.ladder.IsSet() == (route.Ladder != nil):
		return nil
	case !src.isDefault || !g.Dispatch.Ladder.IsSet():
		return altered("only one of the two has a ladder")
	}
	route.Reason = r.byDefault(g.Dispatch, t, "no rule applies").Reason
	return r.fill(g, t, route, src, r.resolveOnce(ctx, g, t, src))
}

// checkChain is Check for a route whose source has no ladder.
func (r *Router) checkChain(ctx context.Context, g *routing.Generation, t *task.Task, chain model.Chain) (resolution, error) {
	route := t.Route
	if err := model.ValidateChain(chain); err != nil {
		return resolution{}, fault.Refuse(fault.BadProfile, "use: %w", err)
	}
	switch {
	case len(route.Chain) == 0 && len(chain) == 0: // The choice was left to this home.
		return r.readmit(ctx, g, confined(t, r.orFirstInstalled(nil)), route.Skipped), nil
	case len(route.Chain) == 0:
		return resolution{}, altered("its chain is empty")
	case len(chain) == 0:
		chain = model.Chain{{Harness: route.Chain[0].Harness}}
	}
	declared, err := matching(g, confined(t, chain), route.Chain, route.Skipped)
	if err != nil {
		return resolution{}, err
	}
	return r.readmit(ctx, g, declared, route.Skipped), nil
}

// matching returns the profiles of a chain that piped members came from.
func matching(g *routing.Generation, chain model.Chain, members []model.Member, skipped []model.Skip) (declared model.Chain, err error) {
	for _, piped := range members {
		i := slices.IndexFunc(chain, func(p model.Profile) bool {
			m, err := g.Index.Member(p)
			return err == nil && !p.Disabled() && same(&m, &piped, skipped)
		})
		if i < 0 {
			return nil, altered(fmt.Sprintf("generation %s does not give %s there", g.ID, piped))
		}
		declared = append(declared, chain[i])
		chain = chain[i+1:]
	}
	return declared, nil
}

// readmit resolves profiles for this home and today's vetoes, and adds to what was skipped before.
func (r *Router) readmit(ctx context.Context, g *routing.Generation, declared model.Chain, skipped []model.Skip) resolution {
	r.warm(ctx, declared)
	found := resolution{skips: slices.Clone(skipped)}
	admit := admitter(func(m model.Member) (model.Member, error) {
		m, unfit := g.Index.Admit(ctx, r.catalogs, m)
		anew, err := routing.Vet(r.home, m)
		if err != nil || anew.Model == m.Model {
			return m, cmp.Or(err, unfit)
		}
		skip := model.Skip{Harness: m.Harness, Model: m.Model, Reason: fmt.Sprintf("vetoed by today's index, where role %s is %s", m.Role, anew.Model)}
		if !slices.Contains(found.skips, skip) {
			found.skips = append(found.skips, skip)
		}
		return anew, nil
	})
	for _, p := range declared {
		m, err := g.Index.Member(p)
		if err == nil {
			m, err = admit.withThen(m)
		}
		found.add(m, err)
	}
	return found.done()
}

// same reports whether a piped member is the one that the generation gives, or the one that
// an earlier Check put in its place. Only the generation's is ever used.
func same(given, piped *model.Member, skipped []model.Skip) bool {
	if given == nil || piped == nil {
		return given == piped
	}
	replaced := given.Role != "" && slices.ContainsFunc(skipped, func(s model.Skip) bool { return s.Model == given.Model })
	return strings.EqualFold(given.Harness, piped.Harness) && (given.Model == piped.Model || replaced) &&
		given.Role == piped.Role && given.StandIn == piped.StandIn && given.Permissions == piped.Permissions &&
		given.Effort == cmp.Or(piped.AskedEffort, piped.Effort) && given.After == piped.After && same(given.Then, piped.Then, skipped)
}

func altered(how string) error {
	return fault.Refuse(fault.BadRoute, `the route does not belong to this task: %s; remove "route", and choose a model with "use"`, how)
}
