package ask

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// order returns the chain as this run prefers it. Failback happens only between turns, and a run
// leaves neither its model nor its account merely because another has more quota to spare.
func (t *turn) order(chain []*candidate) []*candidate {
	order := byQuota(chain)
	if len(order) > 0 {
		order[0].primary = true
	}
	on := slices.IndexFunc(order, func(c *candidate) bool { return c.String() == t.state.On })
	if on > 0 {
		overtaken := order[on].outlook.Balanced || slices.Index(chain, order[on]) < slices.Index(chain, order[0])
		if t.tried || t.dispatch.Failback == routing.Sticky || overtaken {
			order = slices.Concat(order[on:], order[:on])
		}
	}
	return t.ownAccountFirst(order)
}

// ownAccountFirst moves the account that holds the conversation ahead of each member's other accounts.
func (t *turn) ownAccountFirst(order []*candidate) []*candidate {
	for i, c := range order {
		if c.agent == nil || c.Harness != t.thread.Harness || c.agent.Account != t.thread.Account {
			continue
		}
		first := slices.IndexFunc(order, func(other *candidate) bool { return other.String() == c.String() })
		copy(order[first+1:i+1], order[first:i])
		order[first] = c
	}
	return order
}

// choices returns those of the chain that may be asked now, best first.
func (t *turn) choices(chain []*candidate) (choices []*candidate) {
	order := t.order(chain)
	var tooSmall []*candidate
	for _, i := range health.Choices(standings(order), t.state, t.began, time.Now()) {
		if t.outgrown(order[i]) {
			tooSmall = append(tooSmall, order[i])
		} else {
			choices = append(choices, order[i])
		}
	}
	return append(choices, tooSmall...)
}

// outgrown reports whether the conversation is known not to fit a member's context window.
func (t *turn) outgrown(c *candidate) bool {
	return t.state.Outgrown > 0 && c.ContextWindow <= t.state.Outgrown
}

func standings(candidates []*candidate) (all []health.Standing) {
	for _, c := range candidates {
		all = append(all, c.Standing)
	}
	return all
}

// choose returns the member to ask, or else Cooling or the reason to fail.
func (t *turn) choose(ctx context.Context) (*candidate, error) {
	announced := false
	for {
		chain, err := t.freshChain(ctx)
		if err != nil {
			return nil, err
		}
		choices := t.choices(chain)
		crowded := slices.IndexFunc(chain, (*candidate).crowded)
		switch {
		case len(choices) > 0:
			var chosen *candidate
			chosen, err = t.claimFirst(ctx, choices)
			if chosen != nil {
				chosen.skipped = append(passedOver(chain, chosen), chosen.skipped...)
				return chosen, nil
			}
		case crowded >= 0:
			if !announced {
				t.announceCrowding(chain[crowded])
				announced = true
			}
			err = sleep(ctx, recountEvery)
		default:
			err = t.exhausted(chain)
		}
		if err != nil {
			return nil, err
		}
	}
}

// claimFirst returns the first choice that no other run is trying, with a seat on its account.
// It returns nil when the choice must be made again.
func (t *turn) claimFirst(ctx context.Context, choices []*candidate) (_ *candidate, err error) {
	for _, c := range choices {
		if c.Cooldown != nil {
			c.probe, err = health.Claim(t.Home, *c.Cooldown)
			if err != nil {
				return nil, err
			}
			if c.probe == nil { // another run is trying it
				continue
			}
		}
		if seated, err := t.takeSeat(c); !seated {
			c.release()
			return nil, err
		}
		return c, nil
	}
	// Other runs are trying all of them, and will soon know.
	return nil, health.AwaitProbe(ctx, t.Home, choices[0].Cooldown.Key)
}

// anyOther reports whether a fitting member other than this attempt's could be asked now.
func (at *attempt) anyOther(fits func(*candidate) bool) bool {
	chain, _ := at.lookUpChain() // the next choice reports an error
	return slices.ContainsFunc(at.choices(chain), func(c *candidate) bool { return c.key != at.member.key && fits(c) })
}

// exhausted says what becomes of a turn that has nobody to ask.
func (t *turn) exhausted(chain []*candidate) error {
	var next string
	var skipped []model.Skip
	var cooling Cooling
	for _, c := range chain {
		skipped = append(skipped, c.skip(c.Reason()))
		if c.outlook.Hold != nil {
			cooling.readings = append(cooling.readings, c.reading)
		} else if c.Cooldown != nil {
			cooling.cooldowns = append(cooling.cooldowns, *c.Cooldown)
			next = "; once that is mended, control health --clear lifts the cooldowns"
		}
	}
	why := cmp.Or(describe(skipped), "the chain is empty")
	until := health.Wake(standings(chain), &t.state, t.settings.Recovery, task.Now())
	if err := t.save(func(*task.History) {}); err != nil { // Wake has changed the recovery state
		return err
	}
	switch {
	case !until.IsZero():
		cooling.Until = until.Add(time.Millisecond - 1).Truncate(time.Millisecond) // rounded up, since a record holds milliseconds
		cooling.Reason = "every model is out of action: " + why
		return cooling
	case slices.ContainsFunc(chain, func(c *candidate) bool { return c.Barred == "" && c.Cooldown.Class.Passes() }):
		return fault.Fail(fault.GaveUp, "gave up after waiting %s for a model: %s%s", t.settings.Recovery.GiveUp, why, next)
	}
	return fault.Fail(fault.NoModel, "no model could answer: %s%s", why, next)
}

// passedOver says why each member that is written before the chosen one was not taken.
func passedOver(chain []*candidate, chosen *candidate) (all []model.Skip) {
	order := byQuota(chain)
	for _, c := range chain[:slices.Index(chain, chosen)] {
		reason := c.Reason()
		if reason == "" && slices.Index(order, c) > slices.Index(order, chosen) {
			reason = c.outlook.Demotion()
		}
		if reason != "" {
			all = append(all, c.skip(reason))
		}
	}
	return all
}

func describe(skipped []model.Skip) string {
	var parts []string
	for _, skip := range skipped {
		parts = append(parts, fmt.Sprintf("%s (%s)", skip.Name(), skip.Reason))
	}
	return strings.Join(parts, ", ")
}
