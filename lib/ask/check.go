package ask

import (
	"cmp"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// CheckRoute is CheckBudget and CheckMode for a route's chain, and for each rung that it may climb to.
func CheckRoute(h *home.Home, mode task.Mode, b home.Budget, route *task.Route) error {
	for _, chain := range route.Chains() {
		if err := cmp.Or(CheckBudget(h, b, chain), CheckMode(h, mode, b, chain)); err != nil {
			return err
		}
	}
	return nil
}

// CheckBudget refuses a cap, the task's or the home's default, that a member of the chain cannot measure.
func CheckBudget(h *home.Home, b home.Budget, chain []model.Member) error {
	set, settings, err := loadHome(h)
	if err != nil {
		return err
	}
	b = withDefaults(b, settings)
	for _, first := range chain {
		for m := &first; m != nil; m = m.Then {
			agent, err := set.Get(m.Harness)
			if err != nil {
				return err
			}
			if err := checkMeasurable(b, m, agent); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkMeasurable(b home.Budget, m *model.Member, agent *harness.Harness) error {
	costFromTokens := b.USD > 0 && !agent.CountsUSD
	if (b.Tokens > 0 || costFromTokens) && !agent.CountsTokens {
		return fault.Refuse(fault.UnmeasurableBudget, "%s reports no usage, so a budget in tokens or usd cannot be kept; cap time instead, or give the harness an events expression in fleet.json, or usage.tokens if it speaks ACP", m)
	}
	// A member with a context window is in the catalog, so a price that it lacks is one that the harness lacks.
	costFromCatalog := b.USD > 0 && agent.NeedsPrice && m.ContextWindow > 0
	if (costFromTokens || costFromCatalog) && m.Price == nil {
		return fault.Refuse(fault.UnmeasurableBudget, "%s reports tokens but no cost, so a budget in usd cannot be kept; cap tokens instead, or give the model a price under models in model-index.json", m)
	}
	return nil
}

// CheckMode refuses a chain whose primary cannot be run in a mode, and a cap on usage that
// the mode would keep a member from reporting.
func CheckMode(h *home.Home, mode task.Mode, b home.Budget, chain []model.Member) error {
	set, settings, err := loadHome(h)
	if err != nil {
		return err
	}
	b = withDefaults(b, settings)
	interactive := mode != task.Headless
	for i, m := range chain {
		agent, err := set.Get(m.Harness)
		if err == nil && i == 0 {
			err = agent.Supports(interactive)
		}
		if err != nil {
			return err
		}
		if interactive && agent.KnownByScreen() && (b.Tokens > 0 || b.USD > 0) {
			return fault.Refuse(fault.UnmeasurableBudget, "%s reports no usage from its own interface, so a budget in tokens or usd cannot be kept; cap time instead, or run it headless", m)
		}
		if interactive && b.USD > 0 && m.Price == nil {
			return fault.Refuse(fault.UnmeasurableBudget, "%s has no known price, so a budget in usd cannot be kept in its own interface; give one under models in the index, or cap tokens", m)
		}
	}
	return nil
}
