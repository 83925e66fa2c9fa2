package routing

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"fleetkit/lib/model"
)

// steerProfiles hands a rule's select and floor down to those of its profiles that have none.
func (r *Rule) steerProfiles() {
	for _, chain := range append([]model.Chain{r.Use}, r.Ladder.Rungs...) {
		for i := range chain {
			p := &chain[i]
			if r.Balanced() {
				p.Select = cmp.Or(p.Select, r.Select)
			}
			if r.Floor.Applies() {
				p.Floor = cmp.Or(p.Floor, r.Floor)
			}
		}
	}
}

// Horizon returns for how long an account must last for a task to be started on it, or 0.
func (d *Dispatch) Horizon() time.Duration {
	const longest = 366 * 24 * 60
	minutes, err := strconv.ParseFloat(string(d.HorizonMinutes), 64)
	if err != nil || !(minutes > 0) {
		return 0
	}
	return time.Duration(min(minutes, longest) * float64(time.Minute))
}

// Unapplied says which of the values that steer by quota change nothing, and why.
func (d *Dispatch) Unapplied() (notes []string) {
	add := func(place string, s model.Steering) {
		for _, fault := range s.Unapplied() {
			notes = append(notes, fmt.Sprintf("%s: %s: %s", DispatchFile, place, fault))
		}
	}
	for i, r := range d.Rules {
		add("rule "+strconv.Itoa(i+1), r.Steering)
	}
	for _, c := range d.Chains() {
		for _, p := range c.Profiles() {
			add(c.Name, p.Steering)
		}
	}
	if d.HorizonMinutes != "" && d.Horizon() == 0 {
		notes = append(notes, DispatchFile+": task_horizon_minutes is not applied; make it a number over 0")
	}
	return slices.Compact(notes)
}
