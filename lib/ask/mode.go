package ask

import (
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// CheckMode refuses a chain whose primary cannot be run in a mode, and a cap on usage that
// the mode would keep a member from reporting.
func CheckMode(h *home.Home, mode task.Mode, b home.Budget, chain []model.Member) error {
	set, b, err := setUp(h, b)
	if err != nil {
		return err
	}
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
