package dispatch

import (
	"context"
	"fmt"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// resolution is a chain sorted into what can run and what cannot.
type resolution struct {
	members []model.Member
	rungs   []task.Rung // Of a ladder, whose first gives the members.
	skips   []model.Skip
	code    fault.Code // of the skips, when they all have the same one
	err     error
}

// chainKey tells apart the tasks whose chains resolve differently.
type chainKey struct {
	generation    string
	source, own   string // the source's name, and the task's own models as it has written them
	scout, inLane bool
}

// maxRemembered bounds the memory that a stream of tasks, each with its own use, can take.
const maxRemembered = 1024

// resolveOnce resolves the models of a source, or recalls that it has.
func (r *Router) resolveOnce(ctx context.Context, g *routing.Generation, t *task.Task, src source) resolution {
	key := chainKey{generation: g.ID, source: src.name, scout: t.Kind == task.Scout, inLane: t.Lane != ""}
	if src.own {
		key.own = string(t.Field(src.name))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	found, ok := r.resolved[key]
	if ok {
		return found
	}
	resolve := func(c model.Chain) resolution {
		switch {
		case !key.inLane:
			return r.resolve(ctx, g, confined(t, r.orFirstInstalled(c)))
		case len(c) > 0:
			return resolveWith(g, confined(t, c), func(m model.Member) (model.Member, error) { return m, g.Index.Veto(m) })
		}
		return resolution{}
	}
	if src.ladder.IsSet() {
		found = resolveRungs(src.ladder.Rungs, resolve)
	} else {
		found = resolve(src.chain)
	}
	if src.ladder.Learn && !key.inLane {
		r.markUnpriced(found.rungs)
	}
	if len(r.resolved) < maxRemembered && ctx.Err() == nil {
		r.resolved[key] = found
	}
	return found
}

// Resolve returns the members of a chain that can run in this home, and why the others
// cannot. When none can, the error lists them.
func (r *Router) Resolve(ctx context.Context, g *routing.Generation, c model.Chain) ([]model.Member, []model.Skip, error) {
	found := r.resolve(ctx, g, c)
	return found.members, found.skips, found.err
}

func (r *Router) resolve(ctx context.Context, g *routing.Generation, c model.Chain) resolution {
	r.warm(ctx, c)
	return resolveWith(g, c, func(m model.Member) (model.Member, error) { return g.Index.Admit(ctx, r.catalogs, m) })
}

// warm reads the catalogs that a chain needs, side by side.
func (r *Router) warm(ctx context.Context, c model.Chain) {
	var names []string
	for _, p := range (routing.NamedChain{Chain: c}).Profiles() {
		h, err := r.catalogs.Harnesses.Get(p.Harness)
		literal := p.Model != "" && p.Model != model.Inherit
		namesModel := literal || p.Role != ""
		if err == nil && namesModel && h.Installed() == nil {
			names = append(names, h.Name)
		}
	}
	r.catalogs.Warm(ctx, names, false)
}

// admitter completes a member, leaving aside its Then, or says why it cannot run.
type admitter func(model.Member) (model.Member, error)

// withThen admits a member only if its Then can run too. Otherwise the strong model would do the
// whole task, at a cost that nobody agreed to.
func (admit admitter) withThen(m model.Member) (model.Member, error) {
	m, err := admit(m)
	if err != nil || m.Then == nil {
		return m, err
	}
	then, err := admit(*m.Then)
	m.Then = &then
	if err != nil {
		return m, fmt.Errorf("then: %w", err)
	}
	return m, nil
}

// resolveWith gives each profile its ids and passes it through admit.
func resolveWith(g *routing.Generation, c model.Chain, admit admitter) (found resolution) {
	if err := model.ValidateChain(c); err != nil {
		return resolution{err: fault.Refuse(fault.BadProfile, "%w", err)}
	}
	for _, p := range c {
		m, err := g.Index.Member(p)
		switch {
		case p.Disabled():
			err = fault.Refuse(fault.Disabled, `the profile has "enabled": false`)
		case fault.Is(err, fault.UnknownRole):
			// This is a mistake in the config, which a fallback must not hide.
			return resolution{err: err}
		case err == nil:
			m, err = admit.withThen(m)
		}
		found.add(m, err)
	}
	return found.done()
}

func (found *resolution) add(m model.Member, err error) {
	if err == nil {
		found.members = append(found.members, m)
		return
	}
	found.noteCode(err)
	found.skips = append(found.skips, model.Skip{Harness: m.Harness, Model: m.Model, Reason: err.Error()})
}

func (found *resolution) noteCode(err error) {
	if code := fault.From(err).Code; found.code == "" && code != fault.Other {
		found.code = code
	} else if code != found.code {
		found.code = fault.NoModel
	}
}

func (found resolution) done() resolution {
	if len(found.members) > 0 {
		return found
	}
	if len(found.skips) == 0 {
		found.err = fault.Refuse(fault.NoHarness, "no harness is installed; install an agent CLI, or define one under harnesses in fleet.json")
		return found
	}
	reasons := make([]string, len(found.skips))
	for i, skip := range found.skips {
		reasons[i] = "[" + skip.String() + "]"
	}
	found.err = fault.Refuse(found.code, "no model can run: %s", strings.Join(reasons, " "))
	return found
}

// orFirstInstalled stands in for a chain that is not configured.
func (r *Router) orFirstInstalled(c model.Chain) model.Chain {
	if len(c) > 0 {
		return c
	}
	for _, h := range r.catalogs.Harnesses {
		if h.Installed() == nil {
			return model.Chain{{Harness: h.Name}}
		}
	}
	return nil
}

// confined makes a scout's chain read-only.
func confined(t *task.Task, c model.Chain) model.Chain {
	if t.Kind != task.Scout {
		return c
	}
	readOnly := make(model.Chain, len(c))
	for i, p := range c {
		p.Permissions = model.ReadOnly
		// A Then takes over once editing starts, which it never does here.
		p.Then = nil
		readOnly[i] = p
	}
	return readOnly
}
