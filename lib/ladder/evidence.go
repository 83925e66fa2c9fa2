package ladder

import (
	"cmp"

	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Model is what figures belong to: an id, and not the role or the alias that stands for it.
type Model struct {
	Harness string `json:"harness"`
	ID      string `json:"id"`
}

func modelOf(m model.Member) Model { return Model{m.Harness, cmp.Or(m.ResolvedID, m.Model)} }

func modelIn(e ledger.Entry) Model { return Model{e.Harness, cmp.Or(e.ResolvedID, e.Model)} }

// Scope is the tasks that learn from each other: those of one rule, or else those of one difficulty or of none.
type Scope struct {
	Rule       string     `json:"rule,omitzero"` // its text, since its number changes when the rules are edited
	Difficulty model.Tier `json:"difficulty,omitzero"`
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

// Read gathers the evidence in a home's ledger.
func Read(h *home.Home) (Evidence, error) {
	tally, err := ledger.Summarize(h, "tries.json", newTally)
	if err != nil {
		return nil, err
	}
	return tally.evidence(), nil
}
