package task

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Spec is the fields that a person submits. Its JSON is hashed into the task's identity,
// so a new field must be left out when it is not set, and the order must not change.
type Spec struct {
	ID         string             `json:"id,omitzero"`
	Brief      string             `json:"brief,omitzero"`
	Repo       string             `json:"repo,omitzero"`
	Base       string             `json:"base,omitzero"`
	DoneWhen   Contract           `json:"done_when,omitzero"`
	Setup      string             `json:"setup,omitzero"`
	Copy       jsonx.List[string] `json:"copy,omitempty"`
	Protect    jsonx.List[string] `json:"protect,omitempty"`
	Kind       Kind               `json:"kind,omitzero"`
	Use        model.Chain        `json:"use,omitempty"`
	Rule       int                `json:"rule,omitzero"`
	Difficulty model.Tier         `json:"difficulty,omitzero"`
	Needs      jsonx.List[string] `json:"needs,omitempty"`
	Milestones []Milestone        `json:"milestones,omitempty"`
	Design     bool               `json:"design,omitzero"`
	Budget     home.Budget        `json:"budget,omitzero"`
	Lane       string             `json:"lane,omitzero"`
	Reread     bool               `json:"reread,omitzero"`
	Loop       *Loop              `json:"loop,omitzero"`
	Plan       *Place             `json:"plan,omitzero"`
}

var specKeys = sync.OnceValue(func() []string { return jsonx.Keys(reflect.TypeFor[Spec]()) })

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// looseSpelling drops a key's letter case and separators, so that "Done When" equals "done_when".
func looseSpelling(key string) string { return strings.ToLower(separators.Replace(key)) }

// keysByLooseSpelling finds the key of Spec that a misspelt one was meant to be.
var keysByLooseSpelling = sync.OnceValue(func() map[string]string {
	keys := map[string]string{}
	for _, key := range specKeys() {
		keys[looseSpelling(key)] = key
	}
	return keys
})

// Kind says whether a task changes code. The zero value means Ship.
type Kind string

// The kinds.
const (
	Ship  Kind = "ship"
	Scout Kind = "scout" // read-only; the answer is the report
)

// UnmarshalText accepts the two kinds.
func (k *Kind) UnmarshalText(text []byte) error { return jsonx.OneOf(k, text, Ship, Scout) }

// Milestone is one step of a task that is given to the worker by itself.
type Milestone struct {
	Title    string   `json:"title"`
	Brief    string   `json:"brief,omitzero"`
	DoneWhen Contract `json:"done_when,omitzero"`
}

// Validate refuses a task that cannot be run as it is written.
func (t *Task) Validate() error {
	if err := t.validate(); err != nil {
		return fault.Refuse(fault.BadTask, "%w", err)
	}
	return nil
}

func (t *Task) validate() error {
	// Unknown keys pass through, but ignoring "Done_When" would silently drop the contract.
	for _, field := range t.fields {
		key, ours := keysByLooseSpelling()[looseSpelling(field.Name)]
		if ours && field.Name != key {
			return fmt.Errorf("the key %q would be ignored; write it as %q", field.Name, key)
		}
	}
	if strings.TrimSpace(t.Brief) == "" {
		return errors.New(`the task has no "brief"; say there what the agent should do`)
	}
	if t.Rule < 0 {
		return fmt.Errorf("rule is %d, but rules are numbered from 1", t.Rule)
	}
	for _, id := range t.Needs {
		if err := CheckID(id); err != nil {
			return fmt.Errorf("needs: %w", err)
		}
	}
	for _, glob := range t.Protect {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("protect: %q is not a glob; close or escape its brackets", glob)
		}
	}
	for i, m := range t.Milestones {
		if strings.TrimSpace(m.Title) == "" {
			return fmt.Errorf(`milestone %d has no "title"; give it one`, i+1)
		}
	}
	return errors.Join(t.Loop.validate(&t.Spec), t.Budget.Validate())
}
