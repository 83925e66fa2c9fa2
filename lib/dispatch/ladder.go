package dispatch

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/ladder"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// resolveRungs resolves each rung that is given a chain. One that cannot run is left out, as a member of a chain is.
func resolveRungs(chains []model.Chain, resolve func(model.Chain) resolution) (found resolution) {
	for i, chain := range chains {
		if len(chain) == 0 {
			continue
		}
		rung := resolve(chain)
		if fault.Is(rung.err, fault.UnknownRole) {
			return resolution{err: fmt.Errorf("rung %d: %w", i+1, rung.err)}
		}
		for _, skip := range rung.skips {
			if !slices.Contains(found.skips, skip) {
				found.skips = append(found.skips, skip)
			}
		}
		if rung.err != nil {
			found.noteCode(rung.err)
			continue
		}
		found.rungs = append(found.rungs, task.Rung{Number: i + 1, Chain: rung.members})
	}
	if len(found.rungs) > 0 {
		found.members = found.rungs[0].Chain
	}
	return found.done()
}

// markUnpriced marks the rungs whose cost cannot be known. They are those that could keep no budget in dollars.
func (r *Router) markUnpriced(rungs []task.Rung) {
	for i, rung := range rungs {
		err := ask.CheckBudget(r.home, home.Budget{USD: 1}, rung.Chain[:1])
		rungs[i].Unpriced = fault.Is(err, fault.UnmeasurableBudget)
	}
}

// takeLadder gives a route its rungs, and stands it on the one that would be first now. A ladder
// that learns chooses again when the run starts.
func (r *Router) takeLadder(t *task.Task, route *task.Route, written model.Ladder, rungs []task.Rung) error {
	route.Ladder = &task.Ladder{Rungs: rungs, Tries: min(written.Limit(), len(rungs)), Learn: written.Learn}
	if !written.Learn {
		r.explainLadder(route.Ladder)
		*route = *route.OnRung(rungs[0])
		return nil
	}
	evidence, err := r.evidence()
	if err != nil {
		return fmt.Errorf("its ladder cannot learn from the ledger: %w", err)
	}
	scope := ladder.ScopeOf(t, route)
	ranking := ladder.Rank(rungs, evidence[scope], time.Now())
	r.explainRanking(route.Ladder, scope, ranking)
	*route = *route.OnRung(ranking[0].Rung)
	return nil
}

// checkLadder is Check for a route whose source has a ladder.
func (r *Router) checkLadder(ctx context.Context, g *routing.Generation, t *task.Task, written model.Ladder) (resolution, error) {
	route := t.Route
	onRung := func(rung task.Rung) bool { return reflect.DeepEqual(rung.Chain, route.Chain) }
	if !slices.ContainsFunc(route.Ladder.Rungs, onRung) {
		return resolution{}, altered("its chain is none of its rungs")
	}
	declared := make([]model.Chain, len(written.Rungs))
	for _, rung := range route.Ladder.Rungs {
		if rung.Number < 1 || rung.Number > len(declared) || len(rung.Chain) == 0 {
			return resolution{}, altered(fmt.Sprint("its ladder has no such rung ", rung.Number))
		}
		chain, err := matching(g, confined(t, written.Rungs[rung.Number-1]), rung.Chain, route.Skipped)
		if err != nil {
			return resolution{}, err
		}
		declared[rung.Number-1] = chain
	}
	found := resolveRungs(declared, func(c model.Chain) resolution { return r.readmit(ctx, g, c, route.Skipped) })
	if written.Learn {
		r.markUnpriced(found.rungs)
	}
	return found, nil
}
