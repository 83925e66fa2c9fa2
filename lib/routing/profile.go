// Package routing reads the routing pair: the index, which maps roles to model ids, and the
// dispatch rules, which name roles.
package routing

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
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

// Inherit, as a model, means the harness's own default.
const Inherit = "inherit"

// MaxChain is the length of the longest chain: a primary and ten fallbacks.
const MaxChain = 11

// UnmarshalJSONFrom reads the keys in any letter case, in a task as in the dispatch file.
func (p *Profile) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type plain Profile
	return json.UnmarshalDecode(dec, (*plain)(p), anyCase)
}

// ParseProfile reads HARNESS[:SELECTOR][@EFFORT], or a profile's JSON.
func ParseProfile(text string) (Profile, error) {
	var p Profile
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
	if err := p.validate(); err != nil {
		return p, fault.Refuse("bad-profile", "profile %q: %w", text, err)
	}
	return p, nil
}

// Select returns the profile for a selector: role:NAME, stand-in:NAME or a literal id.
func Select(harness, selector string) Profile {
	if kind, role, _ := strings.Cut(selector, ":"); role != "" && (kind == "role" || kind == "stand-in") {
		return Profile{Harness: harness, Role: role, StandIn: kind == "stand-in"}
	}
	return Profile{Harness: harness, Model: selector}
}

// Disabled reports whether the profile says "enabled": false.
func (p Profile) Disabled() bool { return p.Enabled != nil && !*p.Enabled }

// target returns Then, with what it takes over from the profile around it.
func (p Profile) target() Profile {
	then := *p.Then
	then.Harness, then.Permissions = cmp.Or(then.Harness, p.Harness), cmp.Or(then.Permissions, p.Permissions)
	return then
}

// ValidateChain refuses a chain that is malformed, whatever the index says.
func ValidateChain(c Chain) error {
	if len(c) > MaxChain {
		return fmt.Errorf("the chain has %d profiles, over the limit of one primary and %d fallbacks; shorten it", len(c), MaxChain-1)
	}
	for i, p := range c {
		if err := p.validate(); err != nil {
			return fmt.Errorf("profile %d: %w", i+1, err)
		}
	}
	return nil
}

func (p Profile) validate() error {
	switch {
	case p.Harness == "":
		return errors.New(`there is no "harness"; name one`)
	case p.Role != "" && p.Model != "":
		return errors.New(`there is both a "role" and a "model"; keep one`)
	case p.StandIn && p.Role == "":
		return errors.New(`"stand_in" needs a "role"; name one`)
	case p.Model == "role:" || p.Model == "stand-in:":
		return errors.New("the role's name is missing; write it after the colon")
	}
	for _, word := range []string{p.Harness, p.Model, p.Role, p.Effort} {
		if strings.HasPrefix(word, "-") {
			return fmt.Errorf("%.80q would be read as a flag; remove the dash", word)
		}
		if word != strings.TrimSpace(word) || strings.ContainsFunc(word, unicode.IsControl) { // " old" would pass for not retired
			return fmt.Errorf("%.80q has a space at one end, or a control character; remove it", word)
		}
	}
	switch {
	case p.Then == nil:
		return nil
	case p.Then.After == "":
		return fmt.Errorf(`"then" has no "after"; make it %q or %q`, FirstEdit, Plan)
	case p.Then.Then != nil:
		return errors.New(`a "then" cannot have its own "then"; remove the inner one`)
	}
	if err := p.target().validate(); err != nil {
		return fmt.Errorf("then: %w", err)
	}
	return nil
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

// Skip is a candidate that was left out of a chain.
type Skip struct {
	Harness string `json:"harness"`
	Model   string `json:"model,omitzero"`
	Reason  string `json:"reason"`
}

func (s Skip) String() string {
	return Member{Harness: s.Harness, Model: s.Model}.String() + ": " + s.Reason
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
