package ask

import (
	"cmp"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/routing"
)

// CheckBudget refuses a cap, the task's or the home's default, that a member of the chain cannot measure.
func CheckBudget(h *home.Home, b home.Budget, chain []routing.Member) error {
	settings, err := h.Settings()
	if err != nil {
		return err
	}
	set, err := harness.Load(h)
	if err != nil {
		return err
	}
	b = withDefaults(b, settings.Budget.Budget)
	for _, first := range chain {
		for m := &first; m != nil; m = m.Then {
			agent, err := set.Get(m.Harness)
			switch {
			case err != nil:
				return err
			case (b.Tokens > 0 || b.USD > 0 && !agent.CountsUSD) && !agent.CountsTokens:
				return fault.Refuse("unmeasurable-budget", "%s reports no usage, so a budget in tokens or usd cannot be kept; cap time instead, or give the harness an events expression in fleet.json", m)
			case b.USD > 0 && !agent.CountsUSD && m.Price == nil:
				return fault.Refuse("unmeasurable-budget", "%s reports tokens but no cost, so a budget in usd cannot be kept; cap tokens instead, or give the model a price under models in model-index.json", m)
			}
		}
	}
	return nil
}

func withDefaults(b, defaults home.Budget) home.Budget {
	return home.Budget{USD: cmp.Or(b.USD, defaults.USD), Tokens: cmp.Or(b.Tokens, defaults.Tokens), Time: cmp.Or(b.Time, defaults.Time)}
}
