package edit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
)

// What an edit starts from when its file is absent.
const (
	emptyIndex    = "{\n  \"version\": 1,\n  \"roles\": {},\n  \"retired\": []\n}\n"
	emptyDispatch = "{\n  \"rules\": []\n}\n"
)

// Slot is a role's model, or its stand-in, on one harness.
type Slot struct {
	Role, Harness string
	StandIn       bool
}

func (s Slot) path() []string {
	if s.StandIn {
		return []string{"roles", s.Role, s.Harness, "stand_in"}
	}
	return []string{"roles", s.Role, s.Harness, "model"}
}

// Set puts an id in a slot.
func (e Editor) Set(ctx context.Context, slot Slot, id string, retireOld bool) (Result, error) {
	return e.edit(ctx, func(g *routing.Generation) (routing.Pair, error) {
		files := g.Files
		err := cmp.Or(routing.CheckName("the role", slot.Role), routing.CheckName("the id", id), distinct(g.Index, slot.Role),
			e.known(ctx, g, &slot.Harness), g.Index.Veto(model.Member{Model: id}))
		if err == nil && slot.StandIn {
			_, err = g.Index.Lookup(slot.Role, slot.Harness, false)
		}
		old, _ := g.Index.Lookup(slot.Role, slot.Harness, slot.StandIn) // The error only says that the slot is empty.
		if err != nil || old == id {
			return files, err
		}
		files.Index = splice(textOr(files.Index, emptyIndex), id, slot.path()...)
		if retireOld && old != "" && !g.Index.IsRetired(old) {
			files.Index = splice(files.Index, old, "retired", atEnd)
			if sharing := sharingMain(g.Index, slot.Harness, old); slices.Contains(sharing, slot) {
				for _, other := range sharing {
					files.Index = splice(files.Index, id, other.path()...)
				}
			}
		}
		return files, nil
	})
}

// sharingMain returns those of the slots main, strong and cheap that have the id, if main does.
// Init may start all three on one id, which no single edit could retire unless they all left it.
func sharingMain(x *routing.Index, harness, id string) (slots []Slot) {
	for _, role := range []string{mainRole, strongRole, cheapRole} {
		if held, _ := x.Lookup(role, harness, false); held == id { // The error only says that the slot is empty.
			slots = append(slots, Slot{Role: role, Harness: harness})
		} else if role == mainRole {
			return nil
		}
	}
	return slots
}

// distinct refuses a new role that could be taken for one that exists.
func distinct(x *routing.Index, role string) error {
	if _, exists := x.Roles[role]; exists {
		return nil
	}
	for other := range x.Roles {
		if sameKey(other, role) {
			return fault.Refuse(fault.BadName, "role %q is too like %q, which exists; use that one, or another name", role, other)
		}
	}
	return nil
}

// known refuses a harness that neither this home nor its pair nor an export has heard of,
// and otherwise gives the name its proper letter case.
func (e Editor) known(ctx context.Context, g *routing.Generation, name *string) error {
	h, unknown := e.Catalogs.Harnesses.Get(*name)
	if unknown == nil {
		*name = h.Name
		return nil
	}
	uses, unresolved := g.Uses()
	on := routing.On(*name)
	if slices.ContainsFunc(uses, on) || slices.ContainsFunc(unresolved, func(f routing.Fault) bool { return on(f.Use) }) {
		return nil // A lane may have it.
	}
	if _, err := e.Catalogs.List(ctx, *name, false); err != nil {
		return unknown
	}
	return nil
}

// Unset removes a stand-in, an entry, or with no harness a whole role.
func (e Editor) Unset(ctx context.Context, slot Slot) (Result, error) {
	return e.edit(ctx, func(g *routing.Generation) (routing.Pair, error) {
		files := g.Files
		path := slot.path()
		_, err := g.Index.Lookup(slot.Role, slot.Harness, slot.StandIn)
		switch {
		case slot.Harness == "" && slot.StandIn:
			err = fault.Refuse(fault.Usage, "--stand-in needs the harness whose stand-in is to go")
		case slot.Harness == "" && !fault.Is(err, fault.UnknownRole):
			path, err = path[:2], nil
		case slot.StandIn:
		case len(g.Index.Roles[slot.Role]) == 1:
			path = path[:2]
		default:
			path = path[:3]
		}
		if err == nil {
			files.Index = splice(jsonx.Text(files.Index), nil, path...)
		}
		return files, err
	})
}

// Retire adds an id to the retired list.
func (e Editor) Retire(ctx context.Context, id string) (Result, error) {
	return e.edit(ctx, func(g *routing.Generation) (routing.Pair, error) {
		files := g.Files
		if !slices.ContainsFunc(g.Index.Retired, func(old string) bool { return strings.EqualFold(old, id) }) {
			files.Index = splice(textOr(files.Index, emptyIndex), id, "retired", atEnd)
		}
		return files, routing.CheckName("the id", id)
	})
}

// Chain sets default, auditor, judge, designer or a tier. Each profile is as ParseProfile
// reads it, or "inherit" for the own default of the harness before it.
func (e Editor) Chain(ctx context.Context, name string, profiles []string) (Result, error) {
	var path []string
	if err := jsonx.OneOf(&name, []byte(name), "default", "auditor", "judge", "designer", "easy", "moderate", "difficult"); err != nil {
		return Result{}, fault.Refuse(fault.Usage, "the chain's name: %w", err)
	}
	if slices.Contains(model.Tiers, model.Tier(name)) {
		path = []string{"tiers"}
	}
	return e.edit(ctx, func(g *routing.Generation) (routing.Pair, error) {
		files := g.Files
		chain, err := routing.ParseChain(profiles)
		if err != nil {
			return files, err
		}
		for i := range chain {
			if err := e.known(ctx, g, &chain[i].Harness); err != nil {
				return files, err
			}
		}
		files.Dispatch = splice(textOr(files.Dispatch, emptyDispatch), chain, append(path, name)...)
		return files, nil
	})
}

func textOr(data []byte, absent string) []byte {
	if data == nil {
		return []byte(absent)
	}
	return jsonx.Text(data)
}
