package view

import (
	"cmp"
	"slices"
	"time"

	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// Model is who answered.
type Model struct {
	Name     string // harness:id. Where the harness does not say who answered, the id that was asked for.
	Asked    string // only when that is another model
	Fallback bool   // it is not the head of the run's chain
}

// Label is the name, after "≠" if another was asked for, or "↳" if it is a fallback.
func (m Model) Label() Label {
	switch {
	case m.Asked != "":
		return Label{"≠ " + m.Name, Warn}
	case m.Fallback:
		return Label{"↳ " + m.Name, Warn}
	}
	return Label{Text: m.Name}
}

// Attempt is one model's span of a run.
type Attempt struct {
	*task.Attempt
	Answered Model
	Open     bool      // it is going on
	Until    time.Time // its end, as far as that is known; zero while it is open
	Outcome  Label
}

// Took words the attempt's length so far.
func (a Attempt) Took() string { return Span(cmp.Or(a.Until, time.Now()).Sub(a.Started)) }

// Figures words what the attempt has used.
func (a Attempt) Figures() string {
	var account, overage, turns, tokens string
	if a.Account != "" {
		account = "on " + a.Account
	}
	if a.Overage {
		overage = "paid overage"
	}
	if a.Turns > 0 {
		turns = Count(a.Turns, "turn")
	}
	if n := a.Usage.Tokens(); n > 0 {
		tokens = Figure(n) + " tokens"
	}
	return Join(" · ", account, a.Took(), turns, tokens, Cost(a.Usage), overage)
}

func attempts(t *task.Task, auditing bool) []Attempt {
	all := make([]Attempt, len(t.Run.Attempts))
	for i := range all {
		at := &t.Run.Attempts[i]
		a := Attempt{Attempt: at, Answered: Model{Name: at.String()}, Until: at.Ended}
		if routing.Substituted(at.Member, at.ServedModel) {
			a.Answered.Asked = at.String()
		}
		if a.Answered.Asked != "" || at.Model == "" {
			a.Answered.Name = model.Member{Harness: at.Harness, Model: at.ServedModel}.String()
		}
		is := func(m model.Member) bool {
			movedToCheap := m.Then != nil && m.Then.String() == at.String()
			return movedToCheap || m.String() == at.String()
		}
		a.Answered.Fallback = at.Purpose.Works() && slices.IndexFunc(t.Route.Chain, is) > 0
		switch {
		case at.Failure != nil:
			a.Outcome = Label{cmp.Or(at.KilledBy, string(at.Failure.Class)) + ": " + Gist(at.Failure.Message), Bad}
		case !at.Ended.IsZero():
		case i == len(all)-1 && (!t.Run.State.Ended() || auditing):
			a.Open = true
		default:
			// The attempt was cut off by a crash, and stays open until the run's next start.
			a.Until, a.Outcome = at.Started.Add(at.Active.D()), Label{"cut off", Bad}
		}
		all[i] = a
	}
	return all
}

// Choice is a model that routing considered for a run.
type Choice struct {
	Place string // primary, fallback or skipped
	Name  string
	Note  string
}

// Choices lists the run's chain, then the models that were left out of it.
func (r *Run) Choices() []Choice {
	var all []Choice
	place := "primary"
	for _, m := range r.Task.Route.Chain {
		note := Join(", ", m.Role, m.Effort)
		if m.StandIn {
			note = Join(", ", note, "stand-in")
		}
		if m.Then != nil {
			note = Join(", ", note, "then "+m.Then.String())
		}
		all, place = append(all, Choice{place, m.String(), note}), "fallback"
	}
	for _, s := range r.Task.Route.Skipped {
		all = append(all, Choice{"skipped", model.Member{Harness: s.Harness, Model: s.Model}.String(), s.Reason})
	}
	return all
}
