package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
)

// Init writes a first pair for the installed harnesses, with the roles that chooseRoles gives each.
func (e Editor) Init(ctx context.Context) (Result, error) {
	var chosen []Choice
	result, err := e.replace(ctx, func(old routing.Pair) (routing.Pair, error) {
		if old.Index != nil || old.Dispatch != nil {
			return old, fault.Refuse(fault.Exists, "%s has routing files already; change them with set and chain, or move them away first", e.Home.Config())
		}
		var installed []*harness.Harness
		for _, h := range e.Catalogs.Harnesses {
			if h.Installed() == nil && len(installed) < model.MaxChain {
				installed = append(installed, h)
			}
		}
		if installed == nil {
			return old, fault.Refuse(fault.NoHarness, "no harness is installed; install an agent CLI, or define one under harnesses in fleet.json")
		}
		byHarness := make([][]Choice, len(installed))
		var wg sync.WaitGroup
		for i, h := range installed {
			wg.Go(func() { byHarness[i] = e.rolesFor(ctx, h) })
		}
		wg.Wait()
		chosen = slices.Concat(byHarness...)
		return routing.Pair{Index: indented(firstIndex(chosen)), Dispatch: indented(firstDispatch(chosen))}, ctx.Err()
	})
	if err != nil {
		return Result{}, err
	}
	result.Chosen = chosen
	result.Summary = summarize(chosen)
	return result, nil
}

// rolesFor asks a harness for its catalog and its default model, and chooses its roles from those.
func (e Editor) rolesFor(ctx context.Context, h *harness.Harness) []Choice {
	listing, unreadable := e.Catalogs.List(ctx, h.Name, true)
	id, err := e.Catalogs.DefaultModel(ctx, h)
	switch {
	case err == nil:
		return chooseRoles(Choice{Harness: h.Name, Model: id, Why: "its own default model"}, listing)
	case errors.Is(err, harness.ErrNoDefault) && unreadable == nil:
		return chooseRoles(Choice{Harness: h.Name, Model: listing.Models[0].ID, Why: "the first in its catalog"}, listing)
	}
	// The first model of a provider's catalog is often its oldest or its dearest, so it is no fallback.
	return []Choice{{Harness: h.Name, Role: mainRole, Why: fmt.Sprintf("it runs on its own default model (%v)", err)}}
}

func firstIndex(chosen []Choice) []byte {
	index := []byte(emptyIndex)
	for _, c := range chosen {
		if c.Model != "" {
			index = splice(index, c.Model, Slot{Role: c.Role, Harness: c.Harness}.path()...)
		}
		if c.unlisted && c.Role == mainRole {
			index = splice(index, c.Model, "unlisted", atEnd)
		}
	}
	return index
}

func firstDispatch(chosen []Choice) []byte {
	chains := map[string]model.Chain{}
	for _, c := range chosen {
		if c.Model != "" {
			chains[c.Role] = append(chains[c.Role], model.Profile{Harness: c.Harness, Role: c.Role})
		} else if c.Role == mainRole { // This harness has no role at all, and runs on its own default.
			chains[mainRole] = append(chains[mainRole], model.Profile{Harness: c.Harness})
			chains[strongRole] = append(chains[strongRole], model.Profile{Harness: c.Harness})
		}
	}
	// The default chain stands behind the others, because an account may lack a model that its catalog lists.
	withFallbacks := func(role string) model.Chain {
		chain := slices.Concat(chains[role], chains[mainRole])
		return chain[:min(len(chain), model.MaxChain)]
	}
	dispatch := splice([]byte(emptyDispatch), chains[mainRole], "default")
	if chains[auditorRole] != nil {
		dispatch = splice(dispatch, withFallbacks(auditorRole), "auditor")
	}
	if chains[cheapRole] != nil {
		dispatch = splice(dispatch, withFallbacks(cheapRole), "tiers", string(model.Easy))
		dispatch = splice(dispatch, chains[strongRole], "tiers", string(model.Difficult))
	}
	return dispatch
}

// indented lays out a file for a person to edit, since splice adds each value on one line.
func indented(text jsontext.Value) []byte {
	_ = text.Indent(jsontext.WithIndent("  ")) // The pair is parsed before it is written.
	return append(text, '\n')
}

func summarize(chosen []Choice) []string {
	var lines []string
	for _, c := range chosen {
		if c.Model == "" {
			lines = append(lines, fmt.Sprintf("%s has no role %s: %s", c.Harness, c.Role, c.Why))
		} else {
			lines = append(lines, fmt.Sprintf("%s on %s is %s: %s", c.Role, c.Harness, c.Model, c.Why))
		}
	}
	return append(lines, "to choose another model: model-index set ROLE HARNESS ID")
}
