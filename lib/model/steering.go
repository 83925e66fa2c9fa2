package model

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Steering says how the quota that is left bears on a profile. The keys are firstmate's, and
// dispatch files hold all manner of values under them. So one that we cannot apply does not keep
// the file from being read: Unapplied names it.
type Steering struct {
	Provider Word  `json:"provider,omitzero"` // a harness whose subscription the profile draws on
	Floor    Floor `json:"floor,omitzero"`
	Select   Word  `json:"select,omitzero"`
}

// QuotaBalanced is the Select that spends first what would otherwise expire unused.
const QuotaBalanced = "quota-balanced"

// Balanced reports whether the profile's place in its chain depends on its quota.
func (s Steering) Balanced() bool { return s.Select.Is(QuotaBalanced) }

// Steered reports whether anything is asked of the quota.
func (s Steering) Steered() bool { return s.Balanced() || s.Floor.Applies() }

// Unapplied says what is wrong with each value that changes nothing.
func (s Steering) Unapplied() (faults []string) {
	if s.Select != "" && !s.Balanced() {
		faults = append(faults, fmt.Sprintf("select %.80q is not applied; make it %q", s.Select, QuotaBalanced))
	}
	if s.Floor.unreadable != "" {
		faults = append(faults, fmt.Sprintf(`floor %.80s is not applied; write it like {"min_percent": 20}, with a "scope" of "all_models" or "model:ID" or none`, s.Floor.unreadable))
	}
	return faults
}

// Word is a string, or the text of whatever other JSON value stands in its place.
type Word string

// Is compares in any letter case.
func (w Word) Is(text string) bool { return strings.EqualFold(string(w), text) }

// UnmarshalJSONFrom reads any value.
func (w *Word) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err == nil && json.Unmarshal(value, (*string)(w)) != nil {
		*w = Word(value)
	}
	return err
}

// Floor is a share of an account's allowance that runs leave unspent.
type Floor struct {
	Provider   Word    `json:"provider,omitzero"` // If set, the floor is on that one's allowance alone.
	Scope      Word    `json:"scope,omitzero"`
	MinPercent float64 `json:"min_percent"`

	unreadable string // the JSON of a floor that we cannot apply
}

// Applies reports whether the floor keeps anything.
func (f Floor) Applies() bool { return f.MinPercent > 0 }

// writtenFloor is a Floor without its methods.
type writtenFloor Floor

// UnmarshalJSONFrom keeps a value that is no floor as it was written.
func (f *Floor) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	*f = Floor{MinPercent: -1} // So a missing percentage is out of range.
	misshapen := json.Unmarshal(value, (*writtenFloor)(f), json.MatchCaseInsensitiveNames(true)) != nil
	knownScope := f.Scope == "" || f.Scope.Is("all_models") || f.Scope.Is("all_products") || f.Model() != ""
	if misshapen || !knownScope || f.MinPercent < 0 || f.MinPercent > 100 {
		value = value.Clone()
		err = value.Compact()
		*f = Floor{unreadable: string(value)}
	}
	return err
}

// MarshalJSONTo writes the floor as it was read.
func (f Floor) MarshalJSONTo(enc *jsontext.Encoder) error {
	if f.unreadable != "" {
		return enc.WriteValue(jsontext.Value(f.unreadable))
	}
	return json.MarshalEncode(enc, writtenFloor(f))
}

// Model returns the id of the model on whose windows the floor is, if the scope names one.
func (f Floor) Model() string {
	kind, id, _ := strings.Cut(strings.ToLower(string(f.Scope)), ":")
	if kind != "model" && kind != "product" {
		return ""
	}
	return id
}
