package ladder

import (
	"fmt"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// WithoutRetired returns a route that skips the rungs which have been retired since it was made.
func WithoutRetired(h *home.Home, route *task.Route) *task.Route {
	if route.Ladder == nil {
		return route
	}
	for _, rung := range route.Ladder.Open() {
		if skips, retired := isRetired(h, rung); retired {
			route = route.WithoutRung(rung.Number, skips)
		}
	}
	return route
}

// Climbs reports whether a task's work is to be discarded, now that it has failed for good. It is
// not when every rung that is left has been retired, and notice is then told so.
func Climbs(h *home.Home, t *task.Task, notice func(format string, args ...any)) bool {
	if !t.MayClimb() {
		return false
	}
	var reasons []string
	for _, rung := range t.Route.Climbed().Ladder.Open() {
		skips, retired := isRetired(h, rung)
		if !retired {
			return true
		}
		reasons = append(reasons, fmt.Sprintf("rung %d: %s", rung.Number, skips[0].Reason))
	}
	notice("%s: its work is kept, since no rung that is left can run; %s", t.ID, strings.Join(reasons, "; "))
	return false
}

// isRetired reports whether today's index has retired or forbidden every model of a rung, and gives
// the reasons. A role is not retired while it has a new id, since an attempt takes that.
func isRetired(h *home.Home, rung task.Rung) (skips []model.Skip, retired bool) {
	for _, m := range rung.Chain {
		_, veto := routing.Vet(h, m)
		if !fault.Is(veto, fault.Retired) && !fault.Is(veto, fault.Forbidden) {
			return nil, false
		}
		skips = append(skips, model.Skip{Harness: m.Harness, Model: m.Model, Reason: veto.Error()})
	}
	return skips, true
}
