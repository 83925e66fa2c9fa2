package quota

import (
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/model"
)

const (
	// unstoppable is how many requests an agent makes after the last report that lets it go on: the
	// one whose report stops it, and the next, which is on its way before the interrupt arrives.
	unstoppable = 2
	// maxReserve bounds what is reserved for one agent, in percent. A cost that includes use from
	// outside the fleet could otherwise close an account that has plenty left.
	maxReserve = 10
	// costMemory is how many earlier requests a new measurement is weighed against.
	costMemory = 50
)

// NoteRequests is Note for the report of an agent that has made so many requests since its last.
func (t Table) NoteRequests(a Account, q model.Quota, requests int, now time.Time) Table {
	before := t.Find(a, q.Provider).At(now)
	t = t.Note(a, q, now)
	after := t.Find(a, q.Provider).At(now)
	for i, w := range after.Windows {
		if _, reported := named(q.Windows, w.Name); reported {
			old, _ := named(before.Windows, w.Name)
			after.Windows[i].Cost = measure(old, w.Used, requests, now)
		}
	}
	return t.with(after)
}

// withCosts gives a reading that was asked for the costs of the one that it replaces. A rise counts
// only if agents were at work, since their next reports will have the requests that caused it.
func (r Reading) withCosts(before Reading, busy bool, now time.Time) Reading {
	r.Windows = slices.Clone(r.Windows)
	for i, w := range r.Windows {
		old, _ := named(before.Windows, w.Name)
		r.Windows[i].Cost = old.Cost
		if busy {
			r.Windows[i].Cost = measure(old, w.Used, 0, now)
		}
	}
	return r
}

// measure returns a window's cost once it has risen to used with so many more requests. That is a
// running mean, since the vendors give whole percentages and a single rise says little.
func measure(old model.Window, used float64, requests int, now time.Time) model.Cost {
	rise := used - old.Used
	earlier := min(old.Cost.Requests, costMemory)
	recent := now.Sub(old.Read) < MaxAge // Over a longer time, the user's own work would count too.
	if !recent || rise < 0 || earlier+requests == 0 {
		return old.Cost
	}
	total := old.Cost.Percent*float64(earlier) + rise
	return model.Cost{Percent: total / float64(earlier+requests), Requests: old.Cost.Requests + requests}
}

func named(windows []model.Window, name string) (w model.Window, found bool) {
	if i := slices.IndexFunc(windows, func(w model.Window) bool { return w.Name == name }); i >= 0 {
		return windows[i], true
	}
	return w, false
}

// reserve returns how much of a window so many agents may still use once they are told to stop.
func reserve(w model.Window, agents int) float64 {
	return float64(agents) * min(maxReserve, unstoppable*w.Cost.Percent)
}

// AtFloor returns the windows in a floor's scope that have too little above it for so many agents.
func AtFloor(r Reading, floor model.Floor, m model.Member, agents int) []model.Window {
	drawnOn := []string{r.Harness, r.Provider, string(m.Provider)}
	forAnother := floor.Provider != "" && !slices.ContainsFunc(drawnOn, floor.Provider.Is)
	if !floor.Applies() || forAnother {
		return nil
	}
	windows := mayBound(r.Windows, m)
	if floor.Scope != "" {
		windows = bounding(r.Windows, floor.Model())
	}
	return slices.DeleteFunc(slices.Clone(windows), func(w model.Window) bool {
		spare := left(w) - floor.MinPercent
		return spare > 0 && spare >= reserve(w, agents)
	})
}

// Reserved says what is reserved of a window, as the end of a sentence. It is empty if nothing is.
func Reserved(w model.Window, agents int) string {
	share := reserve(w, agents)
	switch {
	case share == 0:
		return ""
	case agents == 1:
		return fmt.Sprintf(", with %.3g%% reserved for an agent's last requests", share)
	}
	return fmt.Sprintf(", with %.3g%% reserved for the last requests of %d agents", share, agents)
}
