package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fleetkit/lib/dispatch"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// auditors is the models that may still be asked for a verdict, best first.
type auditors struct {
	chain      []model.Member
	generation *routing.Generation
	workers    []task.Attempt
}

// chooseAuditors puts the models that did none of the work at the head of the auditor chain.
func (e *examination) chooseAuditors(ctx context.Context) (*auditors, error) {
	generation, members, err := e.candidates(ctx)
	if err != nil {
		return nil, fmt.Errorf("auditor: %w", err)
	}
	harnesses, err := registry.Load(e.home)
	if err != nil {
		return nil, err
	}
	list := &auditors{generation: generation}
	for _, a := range e.task.Run.Workers() {
		// An attempt that failed before it used a token did no work, if its harness counts them.
		h, err := harnesses.Get(a.Harness)
		usedNoTokens := err == nil && h.ReportsWork(e.task.Run.Mode != task.Headless) && a.Usage.Tokens() == 0
		failed := a.Failure != nil && a.Failure.Class != task.Aborted
		didNothing := failed && usedNoTokens
		if !didNothing {
			list.workers = append(list.workers, a)
		}
	}
	var involved []model.Member
	for _, m := range readOnly(members) {
		if list.independent(m, "") {
			list.chain = append(list.chain, m)
		} else if !e.Independent {
			involved = append(involved, m)
		}
	}
	list.chain = append(list.chain, involved...)
	if len(list.chain) == 0 {
		return nil, errors.New("every auditor did some of the work; name another model with --auditor, or leave out --independent")
	}
	return list, nil
}

// candidates resolves the auditor chain in the run's generation, or else gives the task's own.
func (e *examination) candidates(ctx context.Context) (*routing.Generation, []model.Member, error) {
	t := e.task
	router, err := dispatch.New(e.home, dispatch.Options{Default: true, Approve: true, Notice: e.Notice})
	if err != nil {
		return nil, nil, err
	}
	var generation *routing.Generation
	if t.Route == nil {
		generation, err = router.Generation()
	} else {
		generation, err = routing.Open(e.home, t.Run.Generation)
	}
	if err != nil {
		return nil, nil, err
	}
	var members []model.Member
	switch {
	case len(e.Auditor) > 0:
		members, _, err = router.Resolve(ctx, generation, e.Auditor)
	case len(generation.Dispatch.Auditor) > 0:
		members, _, err = router.Resolve(ctx, generation, generation.Dispatch.Auditor)
		if err != nil {
			// The caller did not choose this chain, so the error is not wrapped: it must not stay a refusal.
			err = fmt.Errorf("%v; or name another with --auditor", err)
		}
	case t.Route != nil:
		members = t.Route.Chain
	default:
		err = router.Route(ctx, t)
		if err == nil {
			members = t.Route.Chain
		}
	}
	return generation, members, err
}

// dropThrough drops an auditor and those before it, which have failed or are cooling down.
func (list *auditors) dropThrough(auditor model.Member) {
	i := slices.IndexFunc(list.chain, func(m model.Member) bool {
		// A role is resolved again when its model is retired or forbidden, so the model may differ.
		sameRole := m.Role != "" && m.Role == auditor.Role
		return m.Harness == auditor.Harness && (m.Model == auditor.Model || sameRole)
	})
	list.chain = list.chain[max(i, 0)+1:]
}

// independent reports whether a model did none of the work. served is the model that
// answered in its name, if that is known.
func (list *auditors) independent(m model.Member, served string) bool {
	ours := routing.Identities(m.Model, m.ResolvedID, served)
	return !slices.ContainsFunc(list.workers, func(a task.Attempt) bool {
		theirs := routing.Identities(a.Model, a.ResolvedID, a.ServedModel)
		if len(ours) == 0 || len(theirs) == 0 { // A harness's default could be any of its models.
			return m.Harness == a.Harness
		}
		return slices.ContainsFunc(ours, func(id string) bool { return slices.Contains(theirs, id) })
	})
}
