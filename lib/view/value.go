package view

import (
	"cmp"
	"slices"

	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
)

// Value is how often a model's work is approved at its first audit, and what such a try costs.
type Value struct {
	Model             string
	Approved, Audited int
	Rate, Low, High   float64     // The last two are the ends of the rate's 95% interval.
	Try               model.Usage // It has only the mean cost, if that is known.
}

// worth keeps the models' values as the ledger grows. They are worked out again only after a verdict.
type worth struct {
	totals ledger.Totals
	values []Value
	stale  bool
}

func (w *worth) add(e ledger.Entry) {
	w.totals.Add(e)
	w.stale = w.stale || e.Kind == ledger.Verdict
}

// current lists the models whose work has been audited, the cheapest first.
func (w *worth) current() []Value {
	if !w.stale {
		return w.values
	}
	w.stale = false
	w.values = nil
	for _, t := range w.totals.By(ledger.ByModel) {
		if t.Audited == 0 {
			continue
		}
		w.values = append(w.values, Value{
			Model:    model.Member{Harness: t.Harness, Model: t.Model}.String(),
			Approved: t.ApprovedFirst, Audited: t.Audited,
			Rate: *t.ApprovalRate, Low: t.ApprovalInterval[0], High: t.ApprovalInterval[1],
			Try: model.Usage{USD: t.USDPerAudited, Estimated: t.Usage.Estimated},
		})
	}
	slices.SortStableFunc(w.values, func(a, b Value) int { return cmp.Compare(a.Try.Dollars(), b.Try.Dollars()) })
	return w.values
}
