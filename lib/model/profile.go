package model

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/jsonx"
)

// Chain is a primary profile and its fallbacks, as written in config or in a task.
type Chain = jsonx.List[Profile]

// Profile names a harness and, by role or by id, a model. It is part of a task's identity,
// so a new field must be left out of the JSON when it is not set.
type Profile struct {
	Harness     string      `json:"harness,omitzero"`
	Model       string      `json:"model,omitzero"`
	Role        string      `json:"role,omitzero"`
	StandIn     bool        `json:"stand_in,omitzero"`
	Effort      string      `json:"effort,omitzero"`
	Permissions Permissions `json:"permissions,omitzero"`
	Enabled     *bool       `json:"enabled,omitzero"`
	Steering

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
	return json.UnmarshalDecode(dec, (*plain)(p), json.MatchCaseInsensitiveNames(true))
}

// Disabled reports whether the profile says "enabled": false.
func (p Profile) Disabled() bool { return p.Enabled != nil && !*p.Enabled }

// Target returns Then, with what it takes over from the profile around it.
func (p Profile) Target() Profile {
	then := *p.Then
	then.Harness, then.Permissions = cmp.Or(then.Harness, p.Harness), cmp.Or(then.Permissions, p.Permissions)
	if then.Harness == p.Harness && !then.Floor.Applies() { // It spends the same account.
		then.Floor = p.Floor
	}
	return then
}

// ValidateChain refuses a chain that is malformed, whatever the index says.
func ValidateChain(c Chain) error {
	if len(c) > MaxChain {
		return fmt.Errorf("the chain has %d profiles, over the limit of one primary and %d fallbacks; shorten it", len(c), MaxChain-1)
	}
	for i, p := range c {
		if err := p.Validate(); err != nil {
			return fmt.Errorf("profile %d: %w", i+1, err)
		}
	}
	return nil
}

// Validate refuses a profile that is malformed, whatever the index says.
func (p Profile) Validate() error {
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
	if err := p.Target().Validate(); err != nil {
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

// Permissions says what an agent may do.
type Permissions string

// The zero value means Edit.
const (
	ReadOnly Permissions = "read-only"
	Edit     Permissions = "edit"
	Bypass   Permissions = "bypass"
)

// UnmarshalText accepts the three levels.
func (p *Permissions) UnmarshalText(text []byte) error {
	return jsonx.OneOf(p, text, ReadOnly, Edit, Bypass)
}
