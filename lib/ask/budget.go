package ask

import (
	"cmp"
	"time"

	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// withDefaults fills the caps that a task leaves out from the home's settings.
func withDefaults(b home.Budget, settings *home.Settings) home.Budget {
	defaults := settings.Budget.Budget
	return home.Budget{USD: cmp.Or(b.USD, defaults.USD), Tokens: cmp.Or(b.Tokens, defaults.Tokens), Time: cmp.Or(b.Time, defaults.Time)}
}

// affordable returns an error if the budget has nothing left for another attempt.
func (t *turn) affordable() error {
	if k := watchdog.Overspent(t.budget, t.history.Usage); k != nil {
		return overBudget(k.Why)
	}
	if t.budget.Time > 0 && t.timeLeft() <= 0 {
		return overBudget("the time budget of " + t.budget.Time.String() + " is spent")
	}
	return nil
}

func overBudget(why string) error {
	return fault.Fail(fault.Budget, task.OverBudget+"%s; the work so far is kept, and goes on if you raise the budget and run spawn --update", why)
}

// timeLeft returns what all attempts have left of the time budget, or zero if there is none.
func (t *turn) timeLeft() time.Duration {
	left := t.budget.Time.D()
	if left == 0 {
		return 0
	}
	for _, a := range t.history.Attempts {
		left -= a.Active.D()
	}
	return left
}

// escapedBudget reports whether the attempt has not reported the figure that a cap is measured in.
func (at *attempt) escapedBudget() bool {
	noCost := at.budget.USD > 0 && at.Usage.USD == nil
	noTokens := at.budget.Tokens > 0 && at.Usage.Tokens() == 0
	return noCost || noTokens
}

// priced puts the model's list price on usage that came with no cost. Some harnesses name the
// cost only at the end of a turn: that then replaces the estimates.
func (at *attempt) priced(u model.Usage) model.Usage {
	switch p := at.member.Price; {
	case u.Dollars() > 0:
		u.USD = new(u.Dollars() - at.estimatedUSD)
		at.estimatedUSD = 0
	case p != nil:
		usd := (float64(u.Input)*p.Input + float64(u.Output)*p.Output +
			float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite) / 1e6
		u.USD = &usd
		u.Estimated = u.Estimated || usd > 0
		at.estimatedUSD += usd
	}
	return u
}
