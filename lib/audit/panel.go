package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fleetkit/lib/dispatch"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// panel is the auditors that may still be asked, best first.
type panel struct {
	chain      []model.Member
	generation *routing.Generation
	workers    []task.Attempt
}

// panel puts the models that did none of the work at the head of the auditor chain.
func (e *exam) panel(ctx context.Context) (*panel, error) {
	g, members, err := e.candidates(ctx)
	if err != nil {
		return nil, fmt.Errorf("auditor: %w", err)
	}
	harnesses, err := harness.Load(e.home)
	if err != nil {
		return nil, err
	}
	p := &panel{generation: g}
	for _, a := range e.task.Run.Attempts {
		h, unknown := harnesses.Get(a.Harness)
		turnedAway := a.Failure != nil && a.Failure.Class != task.Aborted && a.Usage.Tokens() == 0 && unknown == nil && h.CountsTokens
		if a.Purpose.Works() && !turnedAway {
			p.workers = append(p.workers, a)
		}
	}
	var involved []model.Member
	for _, m := range readOnly(members) {
		if p.independent(m, "") {
			p.chain = append(p.chain, m)
		} else if !e.Independent {
			involved = append(involved, m)
		}
	}
	if p.chain = append(p.chain, involved...); len(p.chain) == 0 {
		return nil, errors.New("every auditor did some of the work; name another model with --auditor, or leave out --independent")
	}
	return p, nil
}

// candidates resolves the auditor chain in the run's generation, or else gives the task's own.
func (e *exam) candidates(ctx context.Context) (*routing.Generation, []model.Member, error) {
	t := e.task
	router, err := dispatch.New(e.home, dispatch.Options{Default: true, Approve: true, Notice: e.Notice})
	if err != nil {
		return nil, nil, err
	}
	var g *routing.Generation
	if t.Route == nil {
		g, err = router.Generation()
	} else {
		g, err = routing.Open(e.home, t.Run.Generation)
	}
	if err != nil {
		return nil, nil, err
	}
	var members []model.Member
	switch {
	case len(e.Auditor) > 0:
		members, _, err = router.Resolve(ctx, g, e.Auditor)
	case len(g.Dispatch.Auditor) > 0:
		if members, _, err = router.Resolve(ctx, g, g.Dispatch.Auditor); err != nil { // no slip of the caller's, so no refusal
			err = fmt.Errorf("%v; or name another with --auditor", err)
		}
	case t.Route != nil:
		members = t.Route.Chain
	default:
		if err = router.Route(ctx, t); err == nil {
			members = t.Route.Chain
		}
	}
	return g, members, err
}

// dismiss drops an auditor and those before it, which have failed or are cooling down.
func (p *panel) dismiss(by model.Member) {
	i := slices.IndexFunc(p.chain, func(m model.Member) bool {
		return m.Harness == by.Harness && (m.Model == by.Model || m.Role != "" && m.Role == by.Role) // a veto resolves a role anew
	})
	p.chain = p.chain[max(i, 0)+1:]
}

// independent reports whether a model did none of the work. served is the model that
// answered in its name, if that is known.
func (p *panel) independent(m model.Member, served string) bool {
	ours := routing.Identities(m.Model, m.ResolvedID, served)
	return !slices.ContainsFunc(p.workers, func(a task.Attempt) bool {
		theirs := routing.Identities(a.Model, a.ResolvedID, a.ServedModel)
		if len(ours) == 0 || len(theirs) == 0 { // a harness's default could be any of its models
			return m.Harness == a.Harness
		}
		return slices.ContainsFunc(ours, func(id string) bool { return slices.Contains(theirs, id) })
	})
}
