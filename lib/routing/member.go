package routing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
)

// Member is a profile resolved against one generation: something that can be run.
type Member struct {
	Harness     string              `json:"harness"`
	Model       string              `json:"model,omitzero"` // empty for the harness's own default
	Role        string              `json:"role,omitzero"`
	StandIn     bool                `json:"stand_in,omitzero"`
	Effort      string              `json:"effort,omitzero"`
	AskedEffort string              `json:"asked_effort,omitzero"` // when the model lacks it
	Permissions harness.Permissions `json:"permissions,omitzero"`

	// What the catalog or the index knows of the model.
	ResolvedID    string         `json:"resolved_id,omitzero"`
	ContextWindow int64          `json:"context_window,omitzero"`
	Endpoint      string         `json:"endpoint,omitzero"`
	Price         *harness.Price `json:"price,omitzero"`

	Then  *Member `json:"then,omitzero"`
	After Trigger `json:"after,omitzero"` // within Then: when to move
}

func (m Member) String() string {
	if m.Model == "" {
		return m.Harness
	}
	return m.Harness + ":" + m.Model
}

// Profile returns what the member was resolved from, so that it can be resolved anew.
func (m Member) Profile() Profile {
	p := Profile{
		Harness: m.Harness, Role: m.Role, StandIn: m.StandIn, Effort: cmp.Or(m.AskedEffort, m.Effort),
		Permissions: m.Permissions, After: m.After,
	}
	if m.Role == "" {
		p.Model = m.Model
	}
	if m.Then != nil {
		p.Then = new(m.Then.Profile())
	}
	return p
}

// remedy says how to put another id in the member's place.
func (m Member) remedy() string {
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
func (x *Index) Member(p Profile) (m Member, err error) {
	m = Member{
		Harness: p.Harness, Model: p.Model, Role: p.Role, StandIn: p.StandIn, Effort: strings.ToLower(p.Effort),
		Permissions: p.Permissions, After: p.After,
	}
	if p.Role != "" {
		m.Model, err = x.Lookup(p.Role, p.Harness, p.StandIn)
	}
	if strings.EqualFold(p.Model, Inherit) {
		m.Model = ""
	}
	if p.Then != nil && err == nil {
		m.Then = new(Member)
		*m.Then, err = x.Member(p.target())
	}
	return m, err
}

// Admit checks that a member, leaving aside its Then, can run in the shelf's home, and adds
// what is known of its model.
func (x *Index) Admit(ctx context.Context, shelf *catalog.Shelf, m Member) (Member, error) {
	h, err := shelf.Harness(m.Harness)
	if err != nil {
		return m, err
	}
	m.Harness = h.Name
	if err := cmp.Or(x.Veto(m), h.Installed()); err != nil || m.Model == "" {
		return m, err
	}
	row, _, err := x.Verify(ctx, shelf, m)
	if err != nil {
		return m, err
	}
	return x.describe(m, row)
}

// Verify checks a member's id against the vetoes and its harness's catalog, and reports
// whether there was evidence for it.
func (x *Index) Verify(ctx context.Context, shelf *catalog.Shelf, m Member) (row harness.Model, verified bool, err error) {
	if err := x.Veto(m); err != nil {
		return row, false, err
	}
	vouched := slices.Contains(x.Unlisted, m.Model) || slices.Contains(x.Unlisted, catalog.Untagged(m.Model))
	for _, fresh := range []bool{false, true} { // the cache can pass an id, but never refuse one
		listing, unreadable := shelf.List(ctx, m.Harness, fresh)
		if unreadable != nil {
			return harness.Model{}, vouched, ctx.Err()
		}
		// A literal is left to a harness that refuses bad ids itself: it may know more than it lists.
		binding := m.Role != "" || listing.LooseIDs || x.RoleOf(m.Harness, m.Model) != ""
		row, verified = listing.Find(m.Model)
		m.ResolvedID = row.ResolvedID
		if err = x.Veto(m); !verified && binding && !vouched && shelf.Lacks(listing, m.Model) {
			err = fault.Refuse("absent", `id '%s' is not in the %s catalog (nearest: %s); %s, or add the id to "unlisted" in the index if it works`,
				m.Model, m.Harness, strings.Join(listing.Nearest(m.Model), ", "), m.remedy())
		}
		if err == nil {
			break
		}
	}
	return row, verified || vouched, err
}

// describe adds a model's facts, from its catalog row or else from the index, and fits the effort to them.
func (x *Index) describe(m Member, row harness.Model) (Member, error) {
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
		return m, fault.Refuse("bad-effort", "%w", err)
	}
	if fit != m.Effort {
		m.Effort, m.AskedEffort = fit, m.Effort
	}
	return m, nil
}
