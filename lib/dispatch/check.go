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
	declared, err := r.declared(g, t)
	if err != nil {
		return err
	}
	r.warm(ctx, declared)
	found := resolution{skips: slices.Clone(route.Skipped)}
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
	found = found.done()
	if found.err != nil {
		return fmt.Errorf("%s: %w", chainName(t, route), found.err)
	}
	route.Chain, route.Skipped = found.members, found.skips
	return ctx.Err()
}

// declared returns the profiles that the members of a task's route came from.
func (r *Router) declared(g *routing.Generation, t *task.Task) (model.Chain, error) {
	route := t.Route
	noSuchRule := route.Rule < 0 || route.Rule > len(g.Dispatch.Rules)
	asksForAnother := len(t.Use) == 0 && t.Rule != 0 && t.Rule != route.Rule
	if noSuchRule || asksForAnother {
		return nil, altered(fmt.Sprint("it is not for rule ", cmp.Or(t.Rule, route.Rule)))
	}
	chain := chainOf(g.Dispatch, t, route)
	if err := model.ValidateChain(chain); err != nil {
		return nil, fault.Refuse(fault.BadProfile, "use: %w", err)
	}
	switch {
	case len(route.Chain) == 0 && len(chain) == 0: // The choice was left to this home.
		return confined(t, r.orFirstInstalled(nil)), nil
	case len(route.Chain) == 0:
		return nil, altered("its chain is empty")
	case len(chain) == 0:
		chain = model.Chain{{Harness: route.Chain[0].Harness}}
	}
	var declared model.Chain
	chain = confined(t, chain)
	for _, piped := range route.Chain {
		i := slices.IndexFunc(chain, func(p model.Profile) bool {
			m, err := g.Index.Member(p)
			return err == nil && !p.Disabled() && same(&m, &piped, route.Skipped)
		})
		if i < 0 {
			return nil, altered(fmt.Sprintf("generation %s does not give %s there", g.ID, piped))
		}
		declared = append(declared, chain[i])
		chain = chain[i+1:]
	}
	return declared, nil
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
