package quota

import (
	"cmp"
	"slices"
	"time"

	"fleetkit/lib/model"
)

// Table is the readings of a home.
type Table []Reading

func (t Table) index(a Account, provider string) int {
	return slices.IndexFunc(t, func(r Reading) bool { return r.is(a) && r.Provider == provider })
}

// Find returns an account's reading, which has no windows if nothing is known.
func (t Table) Find(a Account, provider string) Reading {
	r := Reading{Quota: model.Quota{Provider: provider}}
	if i := t.index(a, provider); i >= 0 {
		r = t[i]
	}
	r.Account = a
	return r
}

// Known returns an account's readings that have windows now.
func (t Table) Known(a Account, now time.Time) (known Table) {
	for _, r := range t {
		r = r.At(now)
		if r.is(a) && len(r.Windows) > 0 {
			r.Account = a
			known = append(known, r)
		}
	}
	return known
}

func (t Table) with(r Reading) Table {
	t = slices.Clone(t)
	if i := t.index(r.Account, r.Provider); i >= 0 {
		t[i] = r
		return t
	}
	return append(t, r)
}

// overtaken is how late the report of one run may be, beside that of another.
const overtaken = 30 * time.Second

// Note takes in what a harness has said in passing, which may leave some windows out.
func (t Table) Note(a Account, q model.Quota, now time.Time) Table {
	r := t.Find(a, q.Provider).At(now)
	r.Plan = cmp.Or(q.Plan, r.Plan)
	if slices.ContainsFunc(q.Windows, model.Window.Full) { // Other reports say nothing of what happens past a full window.
		r.Overage = q.Overage
	}
	for _, w := range Believed(q, now).Windows {
		w.Read = now
		w.Cost = model.Cost{}
		i := slices.IndexFunc(r.Windows, func(old model.Window) bool { return old.Name == w.Name })
		if i < 0 {
			r.Windows = append(r.Windows, w)
			continue
		}
		old := r.Windows[i]
		w.Cost = old.Cost
		samePeriod := old.Resets.Sub(w.Resets).Abs() < time.Minute
		late := samePeriod && w.Used < old.Used && now.Sub(old.Read) < overtaken
		if !late || w.Full() {
			r.Windows[i] = w
		}
	}
	slices.SortStableFunc(r.Windows, func(a, b model.Window) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Length, b.Length))
	})
	return t.with(r)
}

// Answer is what came of asking a harness for its quota.
type Answer struct {
	Quotas []model.Quota
	Err    error
	Asked  time.Time
	Busy   bool // Agents were at work on the account.
}

// Replace takes in an answer. Unless that is an error it is whole, so it replaces all that was known
// before the question: the user may have logged out, or changed to an API key.
func (t Table) Replace(a Account, answer Answer, now time.Time) Table {
	before := t
	for _, r := range t {
		if r.is(a) && answer.Err == nil {
			r.Windows = slices.DeleteFunc(slices.Clone(r.Windows), func(w model.Window) bool { return w.Read.Before(answer.Asked) })
			t = t.with(r)
		}
	}
	for _, q := range answer.Quotas {
		t = t.Note(a, q, now)
		replaced := before.Find(a, q.Provider).At(now)
		t = t.with(t.Find(a, q.Provider).withCosts(replaced, answer.Busy, now))
	}
	r := t.Find(a, "")
	r.Asked, r.Error = answer.Asked, ""
	if answer.Err != nil {
		r.Error = answer.Err.Error()
	}
	return t.with(r)
}

// Eased reports whether a window that was known before now has more left, resets sooner, or can be paid past.
func (t Table) Eased(before Table, now time.Time) bool {
	for _, was := range before {
		was = was.At(now)
		is := t.Find(was.Account, was.Provider).At(now)
		for _, old := range was.Windows {
			asTight := func(w model.Window) bool {
				return w.Name == old.Name && w.Used >= old.Used && w.Reached == old.Reached && old.Resets.Sub(w.Resets) < time.Second
			}
			if is.Overage != was.Overage || !slices.ContainsFunc(is.Windows, asTight) {
				return true
			}
		}
	}
	return false
}

// Stale reports whether an account should be asked again: nothing has been heard of it for
// maxAge, or one of its windows has reset since it was last asked.
func (t Table) Stale(a Account, maxAge time.Duration, now time.Time) bool {
	asked := t.Find(a, "").Asked
	heard := asked
	for _, r := range t {
		if !r.is(a) {
			continue
		}
		for _, w := range r.Windows {
			if w.Resets.After(asked) && !now.Before(w.Resets) {
				return true
			}
			if w.Read.After(heard) && !misdated(w, now) {
				heard = w.Read
			}
		}
	}
	return now.Sub(heard).Abs() >= maxAge // A clock that has been set back leaves the last question in the future.
}
