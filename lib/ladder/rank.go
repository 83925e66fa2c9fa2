// Package ladder decides which rung of a task's ladder is next.
//
// A fixed ladder is climbed in its written order. One that learns is ranked by what the ledger shows
// of each model on tasks of the same rule or tier. Nothing is stored but the ledger and a cache of its
// sums, so the order is a pure function of its lines and the time.
package ladder

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"fleetkit/lib/task"
)

// patience is how long an untried model's turn is waited for. Until then it gets no other, so a
// batch does not send all its tasks to one unknown model, nor keep trying one that cannot be reached.
const patience = time.Hour

// Figures is how one model has fared in one scope.
type Figures struct {
	Tries  int       `json:"tries"`
	Passes int       `json:"passes"`
	Priced int       `json:"priced"`         // the tries whose cost is known
	USD    float64   `json:"usd"`            // what those cost
	Begun  time.Time `json:"begun,omitzero"` // when a rung last began on it
}

// With returns the figures after one more try, whose cost may not be known.
func (f Figures) With(passed bool, usd *float64) Figures {
	f.Tries++
	if passed {
		f.Passes++
	}
	if usd != nil {
		f.Priced++
		f.USD += *usd
	}
	return f
}

// without takes some of the tries out again.
func (f Figures) without(part Figures) Figures {
	f.Tries -= part.Tries
	f.Passes -= part.Passes
	f.Priced -= part.Priced
	f.USD -= part.USD
	return f
}

// Chance estimates how often the model passes. It is a half for one that has not been tried.
func (f Figures) Chance() float64 { return float64(f.Passes+1) / float64(f.Tries+2) }

// MeanCost is in dollars. It means something only if some tries are Priced.
func (f Figures) MeanCost() float64 { return f.USD / float64(f.Priced) }

// group is the first thing by which rungs are ranked.
type group int

const (
	untried group = iota
	measured
	awaited // It is untried, but has its turn.
	unpriced
)

// Ranked is a rung, with the reason for its place.
type Ranked struct {
	task.Rung
	Figures
	group group
}

// Rank orders rungs, the best first. Those that are equal keep their order.
func Rank(rungs []task.Rung, evidence map[Model]Figures, now time.Time) []Ranked {
	ranking := make([]Ranked, len(rungs))
	for i, rung := range rungs {
		figures := evidence[modelOf(rung.Chain[0])]
		ranking[i] = Ranked{Rung: rung, Figures: figures, group: groupOf(rung, figures, now)}
	}
	slices.SortStableFunc(ranking, func(a, b Ranked) int {
		return cmp.Or(
			cmp.Compare(a.group, b.group),
			cmp.Compare(b.passesPerDollar(), a.passesPerDollar()),
			cmp.Compare(b.Chance(), a.Chance()),
		)
	})
	return ranking
}

func groupOf(rung task.Rung, f Figures, now time.Time) group {
	switch {
	case f.Priced > 0:
		return measured
	case f.Tries > 0, rung.Unpriced:
		return unpriced
	case now.Sub(f.Begun) < patience:
		return awaited
	}
	return untried
}

// passesPerDollar is zero where the cost is not known, and infinite for a model that is free.
func (r Ranked) passesPerDollar() float64 {
	switch {
	case r.Priced == 0:
		return 0
	case r.USD <= 0:
		return math.Inf(1)
	}
	return r.Chance() / r.MeanCost()
}

// Why gives the figures behind the rung's place.
func (r Ranked) Why() string {
	passed := fmt.Sprintf("passed %d of %d", r.Passes, r.Tries)
	switch {
	case r.group == untried:
		return "untried, so it gets its turn"
	case r.group == awaited:
		return "untried, and another task has given it its turn"
	case r.group == unpriced:
		return passed + "; its cost cannot be known, so it goes last"
	case r.USD <= 0:
		return passed + " at no cost"
	}
	return fmt.Sprintf("%s at $%.4f a try, so %.2f passes per dollar", passed, r.MeanCost(), r.passesPerDollar())
}
