package model

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/jsonx"
)

// Ladder is the models that take a task in turn until the work of one is approved, as written in
// config or in a task. With no rungs there is no ladder.
type Ladder struct {
	Rungs []Chain
	Tries *int // how many rungs a task may climb; nil for all
	Learn bool // the ledger decides their order
}

// MaxRungs is the length of the longest ladder.
const MaxRungs = 12

// LadderOf makes each profile a rung.
func LadderOf(profiles []Profile) Ladder {
	var l Ladder
	for _, p := range profiles {
		l.Rungs = append(l.Rungs, Chain{p})
	}
	return l
}

// IsSet reports whether there is a ladder.
func (l Ladder) IsSet() bool { return len(l.Rungs) > 0 }

// Limit returns how many rungs a task may climb.
func (l Ladder) Limit() int {
	if l.Tries == nil {
		return len(l.Rungs)
	}
	return min(*l.Tries, len(l.Rungs))
}

// UnmarshalJSONFrom reads a list of rungs, or an object that holds one. It refuses an unknown key
// there, since a misspelt "tries" would lift a limit on what a task may cost.
func (l *Ladder) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	const advice = `write a list of rungs, or an object with "rungs", "tries" and "learn"`
	switch dec.PeekKind() {
	case '"', '0', 't', 'f':
		return errors.New("a single value is not a ladder; " + advice)
	case '[', 'n':
		return json.UnmarshalDecode(dec, &l.Rungs)
	}
	var written struct {
		Rungs   []Chain        `json:"rungs"`
		Tries   *int           `json:"tries"`
		Learn   bool           `json:"learn"`
		Unknown jsontext.Value `json:",embed"`
	}
	if err := json.UnmarshalDecode(dec, &written, json.MatchCaseInsensitiveNames(true)); err != nil {
		return err
	}
	var unknown jsonx.Object
	_ = json.Unmarshal(written.Unknown, &unknown) // This fails only when there is none.
	if len(unknown) > 0 {
		return fmt.Errorf("a ladder has no key %.60q; %s", unknown[0].Name, advice)
	}
	if len(written.Rungs) == 0 {
		return errors.New(`the ladder has no "rungs"; list its profiles there`)
	}
	*l = Ladder{Rungs: written.Rungs, Tries: written.Tries, Learn: written.Learn}
	return nil
}

// Validate refuses a ladder that is malformed, whatever the index says.
func (l Ladder) Validate() error {
	if len(l.Rungs) > MaxRungs {
		return fmt.Errorf("there are %d rungs, over the limit of %d; shorten the ladder", len(l.Rungs), MaxRungs)
	}
	if l.Tries != nil && *l.Tries < 1 {
		return fmt.Errorf("tries is %d; make it 1 or more, or leave it out", *l.Tries)
	}
	for i, rung := range l.Rungs {
		if len(rung) == 0 {
			return fmt.Errorf("rung %d is empty; give it a profile", i+1)
		}
		if err := ValidateChain(rung); err != nil {
			return fmt.Errorf("rung %d: %w", i+1, err)
		}
	}
	return nil
}
