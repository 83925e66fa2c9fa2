package routing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
)

// IsRetired reports whether the retired list bans an id: as it is, without a trailing "[...]"
// or ":effort", or by what then follows its last slash.
func (x *Index) IsRetired(id string) bool {
	plain := catalog.WithoutEffort(id)
	untagged := catalog.Untagged(plain)
	bare := catalog.WithoutEffort(untagged)
	for _, form := range [...]string{id, plain, untagged, bare, lastPart(catalog.Untagged(id)), lastPart(untagged), lastPart(bare)} {
		if slices.ContainsFunc(x.Retired, func(old string) bool { return strings.EqualFold(old, form) }) {
			return true
		}
	}
	return false
}

func lastPart(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// Veto refuses a member whose id, or what that id is an alias of, is retired or forbidden.
func (x *Index) Veto(m model.Member) error {
	for _, id := range []string{m.Model, m.ResolvedID} {
		if id == "" {
			continue
		}
		what := fmt.Sprintf("id '%s'", id)
		if id != m.Model {
			what = fmt.Sprintf("id '%s' is an alias of '%s', which", m.Model, id)
		}
		if x.IsRetired(id) {
			return fault.Refuse(fault.Retired, "%s is retired; %s", what, remedy(m))
		}
		for _, part := range x.Forbidden {
			if strings.Contains(strings.ToLower(id), strings.ToLower(part)) {
				return fault.Refuse(fault.Forbidden, "%s is forbidden by %q in the index; %s", what, part, remedy(m))
			}
		}
	}
	return nil
}

// Vet applies today's retired and forbidden lists to a member of any generation, leaving
// aside its Then. A vetoed role is resolved anew in today's index, and the changed member is
// returned. An index that cannot be read vetoes nothing, so that a slip in an editor stops no run.
func Vet(h *home.Home, m model.Member) (model.Member, error) {
	today, unreadable := CurrentIndex(h)
	if unreadable != nil {
		return m, nil
	}
	veto := today.Veto(m)
	if veto == nil || m.Role == "" {
		return m, veto
	}
	p := m.Profile()
	p.Then = nil
	anew, err := today.Member(p)
	if err != nil {
		return m, veto
	}
	catalogs, err := catalog.Open(h)
	if err == nil {
		anew, err = today.Admit(context.Background(), catalogs, anew) // A listing has its own time limit.
	}
	if err != nil {
		return m, err
	}
	anew.Then = m.Then
	return anew, nil
}
