package model

import "cmp"

// Member is a profile resolved against one generation: something that can be run.
type Member struct {
	Harness     string      `json:"harness"`
	Model       string      `json:"model,omitzero"` // empty for the harness's own default
	Role        string      `json:"role,omitzero"`
	StandIn     bool        `json:"stand_in,omitzero"`
	Effort      string      `json:"effort,omitzero"`
	AskedEffort string      `json:"asked_effort,omitzero"` // when the model lacks it
	Permissions Permissions `json:"permissions,omitzero"`
	Steering

	// What the catalog or the index knows of the model.
	ResolvedID    string `json:"resolved_id,omitzero"`
	ContextWindow int64  `json:"context_window,omitzero"`
	Endpoint      string `json:"endpoint,omitzero"`
	Price         *Price `json:"price,omitzero"`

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
		Permissions: m.Permissions, Steering: m.Steering, After: m.After,
	}
	if m.Role == "" {
		p.Model = m.Model
	}
	if m.Then != nil {
		p.Then = new(m.Then.Profile())
	}
	return p
}

// Skip is a candidate that was left out of a chain.
type Skip struct {
	Harness string `json:"harness"`
	Model   string `json:"model,omitzero"`
	Account string `json:"account,omitzero"`
	Reason  string `json:"reason"`
}

// Name says what was left out.
func (s Skip) Name() string {
	return OnAccount(Member{Harness: s.Harness, Model: s.Model}.String(), s.Account)
}

func (s Skip) String() string { return s.Name() + ": " + s.Reason }
