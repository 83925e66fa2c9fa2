package task

import (
	"fmt"
	"slices"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// OwnLadder returns the ladder that the task was given. It is not set if that cannot be used.
func (t *Task) OwnLadder() model.Ladder {
	l, _ := t.readLadder() // Notices reports the error.
	return l
}

func (t *Task) readLadder() (model.Ladder, error) {
	written := t.Field(LadderKey)
	if written == nil || isEmpty(written) {
		return model.Ladder{}, nil
	}
	var l model.Ladder
	if err := jsonx.Decode(LadderKey, written, &l); err != nil {
		return model.Ladder{}, err
	}
	if err := l.Validate(); err != nil {
		return model.Ladder{}, err
	}
	return l, nil
}

// LadderNotice says what is not applied because of the task's ladder, or returns "".
func (t *Task) LadderNotice() string {
	switch l, err := t.readLadder(); {
	case err != nil:
		return fmt.Sprintf(`the key "ladder" is ignored: %v`, err)
	case l.IsSet() && len(t.Use) > 0:
		return `the key "use" is ignored, since the task has a ladder; make it a rung, or remove one of the two`
	case l.IsSet() && t.Rule > 0:
		return `the key "rule" is ignored, since the task has a ladder; remove one of the two`
	}
	return ""
}

// Ladder is a route's ladder: its rungs, frozen, and how far the task has climbed.
type Ladder struct {
	Rungs []Rung `json:"rungs"` // those that can run
	Tries int    `json:"tries"`
	Learn bool   `json:"learn,omitzero"`

	On     int   `json:"on"`               // the rung that gives the route its chain
	Begun  bool  `json:"begun,omitzero"`   // that rung has been given the task
	Failed []int `json:"failed,omitempty"` // the rungs whose work was discarded, in that order
}

// Rung is one step of a ladder.
type Rung struct {
	Number   int            `json:"rung"` // its place in the ladder as that is written, from 1
	Chain    []model.Member `json:"chain"`
	Unpriced bool           `json:"unpriced,omitzero"` // what its primary costs cannot be known
}

// Open returns the rungs that have not failed, in their written order.
func (l *Ladder) Open() []Rung {
	return slices.DeleteFunc(slices.Clone(l.Rungs), func(rung Rung) bool { return slices.Contains(l.Failed, rung.Number) })
}

// OnRung returns a copy of a route that stands on one of its rungs.
func (r *Route) OnRung(rung Rung) *Route {
	route, ladder := *r, *r.Ladder
	ladder.On = rung.Number
	route.Ladder = &ladder
	route.Chain = rung.Chain
	return &route
}

// WithoutRung returns a copy of a route in which an open rung is skipped. The last one that is open stays,
// so that the run fails there and says why.
func (r *Route) WithoutRung(number int, skips []model.Skip) *Route {
	if len(r.Ladder.Open()) == 1 {
		return r
	}
	route, ladder := *r, *r.Ladder
	ladder.Rungs = slices.DeleteFunc(slices.Clone(ladder.Rungs), func(rung Rung) bool { return rung.Number == number })
	ladder.Tries = min(ladder.Tries, len(ladder.Rungs))
	route.Ladder = &ladder
	route.Skipped = slices.Concat(r.Skipped, skips)
	if ladder.On == number {
		return route.OnRung(ladder.Open()[0])
	}
	return &route
}

// CanClimb reports whether the route has a rung to go to, if the run's present work fails.
func (r *Route) CanClimb() bool {
	l := r.Ladder
	return l != nil && (!l.Begun || len(l.Failed)+1 < l.Tries)
}

// Climbed returns a copy of a route that CanClimb, on the first rung that is open once the present work has
// failed. A rung that has not begun is not blamed: an edit has given the ladder to work that was done without it.
func (r *Route) Climbed() *Route {
	route, ladder := *r, *r.Ladder
	if ladder.Begun {
		ladder.Failed = append(slices.Clip(ladder.Failed), ladder.On)
	}
	ladder.Begun = false
	route.Ladder = &ladder
	return route.OnRung(ladder.Open()[0])
}

// Chains returns the route's chain, and those of the other rungs that it may yet climb to.
func (r *Route) Chains() [][]model.Member {
	chains := [][]model.Member{r.Chain}
	if r.Ladder == nil {
		return chains
	}
	for _, rung := range r.Ladder.Open() {
		if rung.Number != r.Ladder.On {
			chains = append(chains, rung.Chain)
		}
	}
	return chains
}
