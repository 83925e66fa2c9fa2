// Package routing reads the routing pair: the index, which maps roles to model ids, and the
// dispatch rules, which name roles.
//
// The two files are always read as one. A Generation is their exact bytes, named by their hash,
// and is stored before any route refers to it. Routing, checking and launching a task all use
// that one generation. Only today's retired and forbidden lists reach into an older one, through
// Vet. A read that overlaps a push is repeated, so it never mixes two pairs.
package routing

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// ParseProfile reads HARNESS[:SELECTOR][@EFFORT], or a profile's JSON.
func ParseProfile(text string) (model.Profile, error) {
	var p model.Profile
	if strings.HasPrefix(text, "{") {
		if err := jsonx.Decode("profile", []byte(text), &p, jsonx.Strict); err != nil {
			return p, err
		}
	} else {
		rest, effort := text, ""
		if at := strings.LastIndexByte(text, '@'); at > 0 && catalog.IsEffort(text[at+1:]) {
			rest, effort = text[:at], text[at+1:]
		}
		name, selector, _ := strings.Cut(rest, ":")
		p = Select(name, selector)
		p.Effort = effort
	}
	if err := p.Validate(); err != nil {
		return p, fault.Refuse(fault.BadProfile, "profile %q: %w", text, err)
	}
	return p, nil
}

// Select returns the profile for a selector: role:NAME, stand-in:NAME or a literal id.
func Select(harness, selector string) model.Profile {
	if kind, role, _ := strings.Cut(selector, ":"); role != "" && (kind == "role" || kind == "stand-in") {
		return model.Profile{Harness: harness, Role: role, StandIn: kind == "stand-in"}
	}
	return model.Profile{Harness: harness, Model: selector}
}

// remedy says how to put another id in the member's place.
func remedy(m model.Member) string {
	switch {
	case m.Role == "":
		return "name another model"
	case m.StandIn:
		return fmt.Sprintf("choose another with: model-index set %s %s ID --stand-in", m.Role, m.Harness)
	}
	return fmt.Sprintf("choose another with: model-index set %s %s ID", m.Role, m.Harness)
}

// Member gives a profile its ids. It asks no catalog and applies no veto. With an error it
// still returns what the profile itself says.
func (x *Index) Member(p model.Profile) (m model.Member, err error) {
	m = model.Member{
		Harness: p.Harness, Model: p.Model, Role: p.Role, StandIn: p.StandIn, Effort: strings.ToLower(p.Effort),
		Permissions: p.Permissions, Steering: p.Steering, After: p.After,
	}
	if p.Role != "" {
		m.Model, err = x.Lookup(p.Role, p.Harness, p.StandIn)
	}
	if strings.EqualFold(p.Model, model.Inherit) {
		m.Model = ""
	}
	if p.Then != nil && err == nil {
		m.Then = new(model.Member)
		*m.Then, err = x.Member(p.Target())
	}
	return m, err
}

// Admit checks that a member, leaving aside its Then, can run in the home that has these catalogs,
// and adds what is known of its model.
func (x *Index) Admit(ctx context.Context, catalogs *catalog.Set, m model.Member) (model.Member, error) {
	h, err := catalogs.Harness(m.Harness)
	if err != nil {
		return m, err
	}
	m.Harness = h.Name
	if err := cmp.Or(x.Veto(m), h.Installed()); err != nil || m.Model == "" {
		return m, err
	}
	row, _, err := x.Verify(ctx, catalogs, m)
	if err != nil {
		return m, err
	}
	return x.describe(m, row)
}

// Verify checks a member's id against the vetoes and its harness's catalog, and reports
// whether there was evidence for it.
func (x *Index) Verify(ctx context.Context, catalogs *catalog.Set, m model.Member) (row harness.Model, verified bool, err error) {
	if err := x.Veto(m); err != nil {
		return row, false, err
	}
	vouched := slices.Contains(x.Unlisted, m.Model) || slices.Contains(x.Unlisted, catalog.Untagged(m.Model))
	// A cached listing is enough to pass an id. To refuse one takes a fresh listing.
	for _, fresh := range []bool{false, true} {
		listing, unreadable := catalogs.List(ctx, m.Harness, fresh)
		if unreadable != nil {
			return harness.Model{}, vouched, ctx.Err()
		}
		// A literal id need not be listed if the harness refuses bad ids itself, since a harness
		// may know more models than it lists.
		binding := m.Role != "" || listing.LooseIDs || listing.UncheckedIDs || x.RoleOf(m.Harness, m.Model) != ""
		row, verified = listing.Find(m.Model)
		m.ResolvedID = row.ResolvedID
		err = x.Veto(m)
		if !verified && binding && !vouched && catalogs.Lacks(listing, m.Model) {
			err = fault.Refuse(fault.Absent, `id '%s' is not in the %s catalog (nearest: %s); %s, or add the id to "unlisted" in the index if it works`,
				m.Model, m.Harness, strings.Join(listing.Nearest(m.Model), ", "), remedy(m))
		}
		if err == nil {
			break
		}
	}
	return row, verified || vouched, err
}

// describe adds a model's facts, from its catalog row or else from the index, and fits the effort to them.
func (x *Index) describe(m model.Member, row harness.Model) (model.Member, error) {
	own, ok := x.Models[m.Model]
	if !ok {
		own = x.Models[row.ResolvedID]
	}
	m.ResolvedID = row.ResolvedID
	m.ContextWindow = cmp.Or(row.ContextWindow, own.ContextWindow)
	m.Endpoint = cmp.Or(row.Endpoint, own.Endpoint)
	m.Price = cmp.Or(row.Price, own.Price)
	if row.Efforts == nil {
		row.Efforts = own.Efforts
	}
	fit, err := catalog.FitEffort(m.Effort, row.Efforts)
	if err != nil {
		return m, fault.Refuse(fault.BadEffort, "%w", err)
	}
	if fit != m.Effort {
		m.Effort, m.AskedEffort = fit, m.Effort
	}
	return m, nil
}

// packaging matches what clouds and routers put around a model's name: a region and vendor, a
// snapshot's date, a version of the offer, an effort.
var packaging = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z]+\.)+|([-@](\d{8}|\d{4}-\d\d-\d\d|latest))?(-v\d+:\d+|:(free|off|minimal|low|medium|high|xhigh|max))?$`)
})

// Identities returns those ids that are not empty, in a form that is the same through every harness.
func Identities(ids ...string) (bare []string) {
	for _, id := range ids {
		if id != "" {
			id = packaging().ReplaceAllString(path.Base(strings.ToLower(catalog.Untagged(id))), "")
			bare = append(bare, strings.ReplaceAll(id, ".", "-"))
		}
	}
	return bare
}

// AutoModel is the id under which a harness picks a model for each task. It is no model itself.
const AutoModel = "auto"

// Substituted reports whether the model that answered is known not to be the one asked for.
func Substituted(asked model.Member, served string) bool {
	if served == "" || asked.Model == "" || served == asked.Model || strings.HasSuffix(asked.Model, "/"+served) {
		return false
	}
	wanted, got := Identities(asked.Model, asked.ResolvedID), Identities(served)[0]
	// Where no catalog has resolved it, one word of the name is an alias for the latest of a family.
	alias := asked.ResolvedID == "" && slices.Contains(strings.Split(got, "-"), wanted[0])
	return wanted[0] != AutoModel && !alias && !slices.Contains(wanted, got)
}

// ParseChain reads profiles as ParseProfile does. The word "inherit" stands for the own default of the harness before it.
func ParseChain(profiles []string) (model.Chain, error) {
	chain := model.Chain{}
	for i, text := range profiles {
		if strings.EqualFold(text, model.Inherit) {
			if i == 0 {
				return nil, fault.Refuse(fault.Usage, "inherit has no harness before it; write HARNESS:inherit")
			}
			text = chain[i-1].Harness + ":" + model.Inherit
		}
		p, err := ParseProfile(text)
		if err != nil {
			return nil, err
		}
		chain = append(chain, p)
	}
	return chain, nil
}
