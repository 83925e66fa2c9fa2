package quota

import (
	"cmp"
	"math"
	"slices"
	"time"

	"fleetkit/lib/model"
)

// elapsed returns the share of a window's length that has passed, from 0 to 1.
func elapsed(w model.Window, now time.Time) (share float64, known bool) {
	switch {
	case w.Length <= 0:
		return 0, false
	case w.Resets.IsZero(): // A window begins at its first use.
		return 0, w.Used == 0
	}
	return min(1, max(0, 1-float64(w.Resets.Sub(now))/float64(w.Length))), true
}

// runway returns how long the windows last at their average pace, or 0 if they last until they reset.
func runway(windows []model.Window, now time.Time) (shortest time.Duration) {
	const tooEarly = 0.1 // Before this share of a window has passed, its pace says little.
	for _, w := range windows {
		passed, known := elapsed(w, now)
		if !known || passed < tooEarly || w.Used <= 100*passed {
			continue
		}
		lasts := max(time.Second, time.Duration(left(w)/w.Used*passed*float64(w.Length)))
		if shortest == 0 || lasts < shortest {
			shortest = lasts
		}
	}
	return shortest
}

// priority is high when much would expire unused. A model with windows of its own takes the
// lower of its figure and the whole account's.
func priority(windows []model.Window, now time.Time) *float64 {
	lowest, known := meanGap(windows, now)
	if !known {
		return nil
	}
	if account, known := meanGap(bounding(windows), now); known {
		lowest = min(lowest, account)
	}
	return new(math.Round(lowest*100) / 100)
}

// meanGap sets the pace that would just use a window up against the pace so far, where 1 is an
// even pace. It averages the differences, weighted by the windows' lengths.
func meanGap(windows []model.Window, now time.Time) (mean float64, known bool) {
	const least, bound = 0.001, 100.0 // They keep the two ends of a window from dividing by zero.
	var sum, weights float64
	for _, w := range windows {
		passed, known := elapsed(w, now)
		if !known {
			continue
		}
		affordable := left(w) / 100 / max(least, 1-passed)
		soFar := w.Used / 100 / max(least, passed)
		sum += (affordable - soFar) * float64(w.Length)
		weights += float64(w.Length)
	}
	if weights == 0 {
		return 0, false
	}
	return min(bound, max(-bound, sum/weights)), true
}

// rank is the priority, of which an unknown one is the lowest.
func (o Outlook) rank() float64 {
	if o.Figures == nil || o.Figures.Priority == nil {
		return math.Inf(-1)
	}
	return *o.Figures.Priority
}

// Order returns the indices of a chain's members, best first. The balanced ones share their
// places out by priority, and then those that are short go last. Nothing else moves.
func Order(chain []Outlook) []int {
	var balanced []int
	for i, o := range chain {
		if o.Balanced {
			balanced = append(balanced, i)
		}
	}
	slices.SortStableFunc(balanced, func(a, b int) int { return cmp.Compare(chain[b].rank(), chain[a].rank()) })
	var lasting, short []int
	for i := range chain {
		if chain[i].Balanced {
			i, balanced = balanced[0], balanced[1:]
		}
		if chain[i].Short {
			short = append(short, i)
		} else {
			lasting = append(lasting, i)
		}
	}
	return append(lasting, short...)
}
