// Package view turns a home's records into what people are shown. The terminal and the web
// dashboard both draw this one model, and decide nothing but layout. Nothing here changes a run.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/escalation"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Fleet is a home at one moment. It is never changed once made.
type Fleet struct {
	Serial int // grows whenever there is something new to show
	Home   string
	Needs  []Need
	Runs   []*Run
	Lanes  []Lane
	Surroundings

	Spending             // of this home
	booked   float64     // the dollars in today's ledger, which are what the queue goes by
	OnLanes  model.Usage // of the runs that the lanes have
	Values   []Value     // of the models in this home's ledger

	home   *home.Home
	events []Event
}

// Surroundings is what a home says of itself apart from its runs.
type Surroundings struct {
	Generation string
	DailyUSD   float64
	Held       bool // a person has paused the queue
	Cooling    []Cooling
	Meters     []Meter
	Dashboard  string   // the address of one that is running
	Problems   []string // what could not be read

	escalated []*escalation.Escalation
	inLine    map[string]task.InLine // by id, for the runs that are in a landing queue
}

// Cooling is a model that is out of action.
type Cooling struct{ health.Cooldown }

// Returns words when the model is next tried.
func (c Cooling) Returns() string {
	verb := "next try"
	if c.Known {
		verb = "back"
	}
	if left := time.Until(c.Until); left > 0 {
		return fmt.Sprintf("%s in %s, at %s", verb, Span(left), Clock(c.Until))
	}
	return "due for another try"
}

// Tally is how many runs are in one state.
type Tally struct {
	Label
	N int
}

// Tallies counts the runs by their standing, from those that are done to those that have not begun.
func Tallies(runs []*Run) []Tally {
	counts := map[Label]int{}
	for _, r := range runs {
		counts[r.Standing()]++
	}
	var all []Tally
	for state, n := range counts {
		all = append(all, Tally{state, n})
	}
	place := func(t Tally) int { return slices.Index([]Tone{Good, "", Busy, Warn, Bad, Quiet}, t.Tone) }
	slices.SortFunc(all, func(a, b Tally) int { return cmp.Or(place(a)-place(b), cmp.Compare(a.Text, b.Text)) })
	return all
}

// Headline says in a few words how the fleet is.
func (f *Fleet) Headline() Label {
	busy, pending := len(f.Workers()), slices.ContainsFunc(f.Runs, func(r *Run) bool { return r.Group == Pending })
	silent := slices.IndexFunc(f.Lanes, func(l Lane) bool { return l.Unreachable })
	switch {
	case len(f.Needs) == 1:
		return Label{"1 task needs you", Warn}
	case len(f.Needs) > 1:
		return Label{fmt.Sprintf("%d tasks need you", len(f.Needs)), Warn}
	case silent >= 0:
		// Its runs may need somebody, for all that is known.
		return Label{"Lane " + f.Lanes[silent].Name + " does not answer", Bad}
	case busy > 0:
		return Label{Count(busy, "agent") + " at work", Busy}
	case pending:
		return Label{"Waiting to start", Quiet}
	case len(f.Runs) == 0:
		return Label{"No runs yet", Quiet}
	}
	return Label{"Nothing needs you", Good}
}

// IsNew reports whether the home is known to have no task yet.
func (f *Fleet) IsNew() bool {
	return len(f.Runs)+len(f.Needs) == 0 && !slices.ContainsFunc(f.Lanes, func(l Lane) bool { return l.Unreachable })
}

// Workers returns the live runs that are not held up by a person.
func (f *Fleet) Workers() []*Run {
	var live []*Run
	for _, r := range f.Runs {
		if r.Group == Live && r.Task.Run.State != task.Blocked {
			live = append(live, r)
		}
	}
	return live
}

// Paused says why the queue starts nothing, if that is so.
func (f *Fleet) Paused() string {
	if f.Held {
		return "the queue is paused; " + f.Command("control queue resume") + " lets it go on"
	}
	if f.DailyUSD == 0 || f.booked < f.DailyUSD {
		return ""
	}
	return fmt.Sprintf("the queue is paused until midnight: budget.daily_usd is $%.2f", f.DailyUSD)
}

// Command returns a command line as it must be typed to act on this home.
func (f *Fleet) Command(line string) string { return f.home.Command(line) }

// Find returns the run with a key, or nil.
func (f *Fleet) Find(key string) *Run {
	if i := slices.IndexFunc(f.Runs, func(r *Run) bool { return r.Key() == key }); i >= 0 {
		return f.Runs[i]
	}
	return nil
}

// Only returns the fleet with just the runs that match, and their needs.
func (f *Fleet) Only(match func(*task.Task) bool) *Fleet {
	some := *f
	some.Runs = slices.DeleteFunc(slices.Clone(f.Runs), func(r *Run) bool { return !match(r.Task) })
	some.Needs = needs(some.Runs, nil)
	return &some
}

func needs(runs []*Run, others []Need) []Need {
	for _, r := range runs {
		if r.Need != nil {
			others = append(others, *r.Need)
		}
	}
	slices.SortFunc(others, Need.compare)
	return others
}

// lifetime is how long the fleet's times stay true enough: only a first minute shows seconds.
func (f *Fleet) lifetime() time.Duration {
	near := func(t time.Time) bool { return time.Since(t).Abs() <= time.Minute+time.Second }
	young := slices.ContainsFunc(f.Runs, func(r *Run) bool { return near(r.Since) }) ||
		slices.ContainsFunc(f.Needs, func(n Need) bool { return near(n.Since) }) ||
		slices.ContainsFunc(f.Cooling, func(c Cooling) bool { return near(c.Until) })
	if young {
		return time.Second
	}
	return 30 * time.Second
}

func byReturn(a, b Cooling) int {
	return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(a.String(), b.String()))
}
