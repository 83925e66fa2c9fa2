// Package routing reads the routing pair: the index, which maps roles to model ids, and the
// dispatch rules, which name roles.
package routing

import (
	"fleetkit/lib/harness"
	"fleetkit/lib/jsonx"
)

// Chain is a primary profile and its fallbacks, as written in config or in a task.
type Chain = jsonx.List[Profile]

// Profile names a harness and, by role or by id, a model. It is part of a task's identity,
// so a new field must be left out of the JSON when it is not set.
type Profile struct {
	Harness     string              `json:"harness,omitzero"`
	Model       string              `json:"model,omitzero"`
	Role        string              `json:"role,omitzero"`
	StandIn     bool                `json:"stand_in,omitzero"`
	Effort      string              `json:"effort,omitzero"`
	Permissions harness.Permissions `json:"permissions,omitzero"`
	Enabled     *bool               `json:"enabled,omitzero"`

	Then  *Profile `json:"then,omitzero"`  // start strong, finish on this one
	After Trigger  `json:"after,omitzero"` // within Then: when to move
}

// Trigger says when a run moves from its strong model to its cheap one.
type Trigger string

// The triggers.
const (
	FirstEdit Trigger = "first-edit"
	Plan      Trigger = "plan"
)

// UnmarshalText accepts the two triggers.
func (t *Trigger) UnmarshalText(text []byte) error { return jsonx.OneOf(t, text, FirstEdit, Plan) }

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
	After Trigger `json:"after,omitzero"`
}

func (m Member) String() string {
	if m.Model == "" {
		return m.Harness
	}
	return m.Harness + ":" + m.Model
}

// Skip is a candidate that was left out of a chain.
type Skip struct {
	Harness string `json:"harness"`
	Model   string `json:"model,omitzero"`
	Reason  string `json:"reason"`
}

// Tier is how hard a task is.
type Tier string

// The tiers, easiest first.
const (
	Easy      Tier = "easy"
	Moderate  Tier = "moderate"
	Difficult Tier = "difficult"
)

// Tiers lists the tiers, easiest first.
var Tiers = []Tier{Easy, Moderate, Difficult}

// UnmarshalText accepts the three tiers.
func (t *Tier) UnmarshalText(text []byte) error { return jsonx.OneOf(t, text, Tiers...) }
