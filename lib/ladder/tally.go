package ladder

import (
	"maps"
	"slices"

	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// recentTasks is how many tasks a tally keeps in its cache, beside the sums. A line about an older
// one, such as a late revert, has the ledger read again from its start.
const recentTasks = 1000

// tally is the ledger.Summary that sorts lines into tries. A try is the work on a task from one
// route to the next, with its reworks, and its latest judgement is its result.
type tally struct {
	Sums    []*sum               `json:"sums"`
	Tasks   map[string]*progress `json:"tasks"`
	Lines   int                  `json:"lines"`
	Trimmed bool                 `json:"trimmed"`

	incomplete bool
}

// sum is the figures of one model in one scope.
type sum struct {
	Scope   Scope   `json:"scope"`
	Model   Model   `json:"model"`
	Figures Figures `json:"figures"`
}

// progress is what a tally must know of a task to count its next lines.
type progress struct {
	LastLine int `json:"last_line"`

	// These are of its latest try.
	Scope    Scope    `json:"scope,omitzero"`
	USD      *float64 `json:"usd,omitzero"`
	Answered bool     `json:"answered,omitzero"`

	// A verdict is on the latest try in which a model has answered, even when its line comes after
	// the route of the next rung.
	Work *work `json:"work,omitzero"`
}

// work is a try in which a model has answered. It belongs to the first that did: one that its provider has
// failed is not blamed for a fallback's work, and one that hands over to a cheaper model answers for both.
type work struct {
	Sum     int      `json:"sum"` // an index into Sums
	USD     *float64 `json:"usd,omitzero"`
	Counted Figures  `json:"counted,omitzero"` // what its latest judgement has added to that sum
}

func newTally() *tally { return &tally{Tasks: map[string]*progress{}} }

func (t *tally) Add(e ledger.Entry) {
	t.Lines++
	switch {
	case e.Kind == ledger.Route:
		t.route(e)
	case e.Kind == ledger.Attempt && e.Purpose.Works():
		t.attempt(e)
	case e.Kind == ledger.Verdict && e.Verdict == task.Approved:
		t.judge(e.Task, true)
	case e.Kind == ledger.Verdict && e.Verdict == task.Disapproved, e.Kind == ledger.Rejection, e.Kind == ledger.Revert:
		t.judge(e.Task, false)
	}
	if p := t.Tasks[e.Task]; p != nil {
		p.LastLine = t.Lines
	}
}

func (t *tally) route(e ledger.Entry) {
	// The first release did not say what it had routed, so those tasks are of no scope.
	if e.Project == "" {
		delete(t.Tasks, e.Task)
		return
	}
	next := &progress{Scope: scope(e.RuleText, e.Difficulty)}
	if earlier := t.Tasks[e.Task]; earlier != nil {
		next.Work = earlier.Work
	}
	t.Tasks[e.Task] = next
	if e.Rung > 0 {
		i := t.sumOf(next.Scope, modelIn(e))
		t.Sums[i].Figures.Begun = e.At
	}
}

func (t *tally) attempt(e ledger.Entry) {
	p := t.Tasks[e.Task]
	if p == nil {
		t.noteUnknown()
		return
	}
	p.USD = model.Usage{USD: p.USD}.Plus(e.Usage).USD
	if !p.Answered && !e.Failed() {
		p.Answered = true
		p.Work = &work{Sum: t.sumOf(p.Scope, modelIn(e))}
	}
	if p.Answered {
		p.Work.USD = p.USD
	}
}

// judge counts a task's work, in place of any earlier judgement of it.
func (t *tally) judge(id string, passed bool) {
	p := t.Tasks[id]
	if p == nil || p.Work == nil {
		t.noteUnknown()
		return
	}
	w := p.Work
	sum := t.Sums[w.Sum]
	sum.Figures = sum.Figures.without(w.Counted).With(passed, w.USD)
	w.Counted = Figures{}.With(passed, w.USD)
}

// noteUnknown is for a line that cannot be counted without earlier ones, which may have been trimmed away.
func (t *tally) noteUnknown() { t.incomplete = t.Trimmed }

// sumOf returns the index of a model's sum in a scope, which it adds if there is none.
func (t *tally) sumOf(scope Scope, m Model) int {
	if i := slices.IndexFunc(t.Sums, func(s *sum) bool { return s.Model == m && s.Scope == scope }); i >= 0 {
		return i
	}
	t.Sums = append(t.Sums, &sum{Scope: scope, Model: m})
	return len(t.Sums) - 1
}

func (t *tally) Trim() {
	if len(t.Tasks) <= recentTasks {
		return
	}
	var lastLines []int
	for _, p := range t.Tasks {
		lastLines = append(lastLines, p.LastLine)
	}
	slices.Sort(lastLines)
	oldestKept := lastLines[len(lastLines)-recentTasks]
	maps.DeleteFunc(t.Tasks, func(_ string, p *progress) bool { return p.LastLine < oldestKept })
	t.Trimmed = true
}

func (t *tally) Complete() bool { return !t.incomplete }

func (t *tally) evidence() Evidence {
	evidence := Evidence{}
	for _, s := range t.Sums {
		if evidence[s.Scope] == nil {
			evidence[s.Scope] = map[Model]Figures{}
		}
		evidence[s.Scope][s.Model] = s.Figures
	}
	return evidence
}
