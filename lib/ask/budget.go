package ask

import (
	"cmp"
	"time"

	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
)

// CheckBudget refuses a cap, the task's or the home's default, that a member of the chain cannot measure.
func CheckBudget(h *home.Home, b home.Budget, chain []model.Member) error {
	set, b, err := setUp(h, b)
	if err != nil {
		return err
	}
	for _, first := range chain {
		for m := &first; m != nil; m = m.Then {
			agent, err := set.Get(m.Harness)
			switch {
			case err != nil:
				return err
			case (b.Tokens > 0 || b.USD > 0 && !agent.CountsUSD) && !agent.CountsTokens:
				return fault.Refuse(fault.UnmeasurableBudget, "%s reports no usage, so a budget in tokens or usd cannot be kept; cap time instead, or give the harness an events expression in fleet.json", m)
			case b.USD > 0 && m.Price == nil && (!agent.CountsUSD || agent.NeedsPrice && m.ContextWindow > 0): // listed, and with no price
				return fault.Refuse(fault.UnmeasurableBudget, "%s reports tokens but no cost, so a budget in usd cannot be kept; cap tokens instead, or give the model a price under models in model-index.json", m)
			}
		}
	}
	return nil
}

// setUp returns a home's harnesses, and a task's budget with that home's defaults.
func setUp(h *home.Home, b home.Budget) (harness.Set, home.Budget, error) {
	settings, err := h.Settings()
	if err != nil {
		return nil, b, err
	}
	set, err := harness.Load(h)
	return set, withDefaults(b, settings.Budget.Budget), err
}

func withDefaults(b, defaults home.Budget) home.Budget {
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
	return fault.Fail(fault.Budget, "over budget: %s; the work so far is kept, and going on needs a larger budget", why)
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

// priced puts the model's list price on usage that came with no cost. Some harnesses name the
// cost only at the end of a turn: that then replaces the guesses.
func (at *attempt) priced(u model.Usage) model.Usage {
	switch p := at.seat.Price; {
	case u.Dollars() > 0:
		u.USD, at.guessed = new(u.Dollars()-at.guessed), 0
	case p != nil:
		usd := (float64(u.Input)*p.Input + float64(u.Output)*p.Output +
			float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite) / 1e6
		u.USD, u.Estimated, at.guessed = &usd, u.Estimated || usd > 0, at.guessed+usd
	}
	return u
}
