package ladder

import (
	"cmp"

	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Model is what figures belong to: an id, and not the role or the alias that stands for it.
type Model struct{ Harness, ID string }

func modelOf(m model.Member) Model { return Model{m.Harness, cmp.Or(m.ResolvedID, m.Model)} }

func modelIn(e ledger.Entry) Model { return Model{e.Harness, cmp.Or(e.ResolvedID, e.Model)} }

// Scope is the tasks that learn from each other: those of one rule, or else those of one difficulty or of none.
type Scope struct {
	Rule       string // its text, since its number changes when the rules are edited
	Difficulty model.Tier
}

// ScopeOf returns the scope of a task on a route.
func ScopeOf(t *task.Task, route *task.Route) Scope { return scope(route.RuleText, t.Difficulty) }

func scope(rule string, difficulty model.Tier) Scope {
	if rule != "" {
		return Scope{Rule: rule}
	}
	return Scope{Difficulty: difficulty}
}

func (s Scope) String() string {
	switch {
	case s.Rule != "":
		return "tasks of this rule"
	case s.Difficulty != "":
		return string(s.Difficulty) + " tasks"
	}
	return "tasks with no rule or difficulty"
}

// Evidence is what a ledger shows of the models in each scope.
type Evidence map[Scope]map[Model]Figures

// remembered is how many bytes at the end of the ledger are learned from. That is several thousand
// tasks, and it bounds the time of a choice, for which the runs of a batch take turns.
const remembered = 4 << 20

// Read gathers the evidence in the recent part of a home's ledger.
func Read(h *home.Home) (Evidence, error) {
	var tally Tally
	err := ledger.ReadLast(h, remembered, func(e ledger.Entry) error {
		tally.Add(e)
		return nil
	})
	return tally.Evidence(), err
}

// Tally sorts the lines of a ledger into tries. Its zero value is ready for use.
type Tally struct {
	tries []*try
	tasks map[string]*progress
}

// try is the work on a task from one route to the next, with its reworks. Its latest judgement is its result.
type try struct {
	scope Scope
	rung  Model     // the primary, if it is a rung of a ladder
	begun task.Time // when that was chosen

	// The worker is the first model that answers. One that its provider has failed is not blamed
	// for a fallback's work, and one that hands over to a cheaper model answers for both.
	worker Model
	usage  model.Usage

	judged, passed bool
}

// progress holds a task's latest try, and the latest in which a model has answered. A verdict is on the
// second, even when its line comes after the route of the next rung.
type progress struct{ latest, worked *try }

// Add takes in the next line of the ledger.
func (t *Tally) Add(e ledger.Entry) {
	if e.Kind == ledger.Route {
		t.begin(e)
		return
	}
	p := t.tasks[e.Task]
	switch {
	case p == nil:
	case e.Kind == ledger.Attempt && e.Purpose.Works():
		p.latest.usage = p.latest.usage.Plus(e.Usage)
		if !e.Failed() && p.worked != p.latest {
			p.worked = p.latest
			p.worked.worker = modelIn(e)
		}
	case p.worked == nil:
	case e.Kind == ledger.Verdict && e.Verdict == task.Approved:
		p.worked.judge(true)
	case e.Kind == ledger.Verdict && e.Verdict == task.Disapproved, e.Kind == ledger.Rejection, e.Kind == ledger.Revert:
		p.worked.judge(false)
	}
}

func (t *Tally) begin(route ledger.Entry) {
	// The first release did not say what it had routed, so those tasks are of no scope.
	if route.Project == "" {
		delete(t.tasks, route.Task)
		return
	}
	next := &try{scope: scope(route.RuleText, route.Difficulty)}
	if route.Rung > 0 {
		next.rung = modelIn(route)
		next.begun = route.At
	}
	t.tries = append(t.tries, next)
	if t.tasks == nil {
		t.tasks = map[string]*progress{}
	}
	if t.tasks[route.Task] == nil {
		t.tasks[route.Task] = &progress{}
	}
	t.tasks[route.Task].latest = next
}

func (t *try) judge(passed bool) {
	t.judged = true
	t.passed = passed
}

// Evidence adds up the tries so far.
func (t *Tally) Evidence() Evidence {
	evidence := Evidence{}
	for _, try := range t.tries {
		if evidence[try.scope] == nil {
			evidence[try.scope] = map[Model]Figures{}
		}
		models := evidence[try.scope]
		if !try.begun.IsZero() {
			figures := models[try.rung]
			figures.Begun = try.begun
			models[try.rung] = figures
		}
		if try.judged {
			models[try.worker] = models[try.worker].With(try.passed, try.usage.USD)
		}
	}
	return evidence
}
