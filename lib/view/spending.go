package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"fleetkit/lib/model"
)

// Spending is what a home's models have used: all that the ledger has, and what attempts have yet to
// book there. Its parts add up to its Total.
type Spending struct {
	Total, Today model.Usage
	Unbooked     model.Usage // by attempts that are under way or were cut off
	OfRuns       model.Usage // by the runs that the home still has

	bySpender map[Spender]Spent
}

// Spender is a model in a role.
type Spender struct{ Role, Model string }

// Spent is one spender's part.
type Spent struct {
	Spender
	Total, Today model.Usage
}

func (s *Spending) add(role string, by model.Member, used model.Usage, today bool) {
	if used.Tokens() == 0 && used.USD == nil {
		return
	}
	who := Spender{role, by.String()}
	part := s.bySpender[who]
	part.Spender = who
	part.Total = part.Total.Plus(used)
	s.Total = s.Total.Plus(used)
	if today {
		part.Today = part.Today.Plus(used)
		s.Today = s.Today.Plus(used)
	}
	if s.bySpender == nil {
		s.bySpender = map[Spender]Spent{}
	}
	s.bySpender[who] = part
}

// with returns the ledger's spending together with what the home's runs have not booked.
func (s Spending) with(runs []*Run) Spending {
	s.bySpender = maps.Clone(s.bySpender)
	dayBegan := midnight(0)
	for _, r := range runs {
		s.OfRuns = s.OfRuns.Plus(r.Task.Run.Usage)
		for _, a := range r.Attempts {
			by := model.Member{Harness: a.Harness, Model: cmp.Or(a.ServedModel, a.ResolvedID, a.Model)}
			s.add(a.Role, by, a.Unbooked, a.Open || !a.Until.Before(dayBegan))
			s.Unbooked = s.Unbooked.Plus(a.Unbooked)
		}
	}
	return s
}

// BySpender lists the parts, the dearest first.
func (s Spending) BySpender() []Spent {
	return slices.SortedFunc(maps.Values(s.bySpender), func(a, b Spent) int {
		return cmp.Or(
			cmp.Compare(b.Total.Dollars(), a.Total.Dollars()),
			cmp.Compare(b.Total.Tokens(), a.Total.Tokens()),
			cmp.Compare(a.Role, b.Role),
			cmp.Compare(a.Model, b.Model),
		)
	})
}

// Notes explain why the total is not the sum over the listed runs, or that of control usage.
func (s Spending) Notes() (notes []string) {
	const visible = 0.005 // Less than this is rounded away.
	rest := model.Usage{USD: new(s.Total.Dollars() - s.OfRuns.Dollars()), Estimated: s.Total.Estimated}
	switch {
	case rest.Dollars() >= visible:
		notes = append(notes, Cost(rest)+" of it is in no listed run: it went to removed runs, to routing or to audits without a run.")
	case rest.Dollars() <= -visible:
		notes = append(notes, "The listed runs have cost "+Cost(s.OfRuns)+", which is more, since control gc has dropped old lines of the ledger.")
	}
	if s.Unbooked.Dollars() >= visible {
		notes = append(notes, Cost(s.Unbooked)+" of it is from attempts that are under way or were cut off, which control usage does not count yet.")
	}
	var unpriced []string
	for _, part := range s.BySpender() {
		if part.Total.USD == nil && !slices.Contains(unpriced, part.Model) {
			unpriced = append(unpriced, part.Model)
		}
	}
	if unpriced != nil {
		notes = append(notes, "The cost leaves out "+strings.Join(unpriced, ", ")+", for which no price is known.")
	}
	if s.Total.Estimated {
		notes = append(notes, "~ marks a list price, not a charge.")
	}
	return notes
}
