package ask

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// candidate is a member of the chain as things stand now.
type candidate struct {
	model.Member
	health.Standing
	agent   *harness.Harness
	key     health.Key
	primary bool
	skipped []model.Skip
	probe   *disk.Lock // held while this run tries a cooling model for all the others
}

// lookUp looks a member up in today's index, this home's harnesses and the cooldowns.
func (t *turn) lookUp(m model.Member, cooldowns health.Table) *candidate {
	if t.prompt.Purpose.Works() && t.thread.Cheap && m.Then != nil {
		m = *m.Then
	}
	if !t.prompt.Purpose.Works() || t.ReadOnly {
		m.Then = nil
	}
	c := &candidate{}
	var err error
	c.Member, err = routing.Vet(t.Home, m)
	if err == nil {
		c.agent, err = t.harnesses.Get(c.Harness)
	}
	if err != nil {
		c.Barred = err.Error()
		return c
	}
	if c.Model != m.Model {
		c.skipped = []model.Skip{{Harness: m.Harness, Model: m.Model, Reason: "retired or forbidden in today's index, so its role was resolved anew"}}
	}
	c.key = health.KeyOf(c.agent.Name, c.agent.Account, c.Model)
	c.Standing = health.Standing{Barred: t.state.Barred[c.String()], Cooldown: cooldowns.Find(c.key)}
	return c
}

// survey returns the chain in order, and those of its members that may be asked now, best first.
func (t *turn) survey() (chain, choices []*candidate, err error) {
	cooldowns, err := health.Read(t.Home)
	if err != nil {
		return nil, nil, err
	}
	for i, m := range t.Chain {
		chain = append(chain, t.lookUp(m, cooldowns))
		chain[i].primary = i == 0
	}
	// Failback happens only between turns.
	order := slices.Clone(chain)
	on := slices.IndexFunc(chain, func(c *candidate) bool { return c.String() == t.state.On })
	if on > 0 && (t.tried || t.dispatch.Failback == routing.Sticky) {
		order = slices.Concat(chain[on:], chain[:on])
	}
	var tooSmall []*candidate
	for _, i := range health.Choices(standings(order), t.state, t.began, time.Now()) {
		if t.outgrown(order[i]) {
			tooSmall = append(tooSmall, order[i])
		} else {
			choices = append(choices, order[i])
		}
	}
	return chain, append(choices, tooSmall...), nil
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
	for {
		chain, choices, err := t.survey()
		if err != nil {
			return nil, err
		}
		if len(choices) == 0 {
			return nil, t.exhausted(chain)
		}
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
			c.skipped = append(skips(chain[:slices.Index(chain, c)]), c.skipped...)
			return c, nil
		}
		// Other runs are trying all of them, and will soon know.
		if err := health.AwaitProbe(ctx, t.Home, choices[0].Cooldown.Key); err != nil {
			return nil, err
		}
	}
}

// anyOther reports whether a fitting member other than this attempt's could be asked now.
func (at *attempt) anyOther(fits func(*candidate) bool) bool {
	_, choices, _ := at.survey() // the next choice reports an error
	return slices.ContainsFunc(choices, func(c *candidate) bool { return c.key != at.member.key && fits(c) })
}

// exhausted says what becomes of a turn that has nobody to ask.
func (t *turn) exhausted(chain []*candidate) error {
	why := cmp.Or(describe(skips(chain)), "the chain is empty")
	var next string
	var causes health.Table
	for _, c := range chain {
		if c.Cooldown != nil {
			causes = append(causes, *c.Cooldown)
			next = "; once that is mended, control health --clear lifts the cooldowns"
		}
	}
	until := health.Wake(standings(chain), &t.state, t.settings.Recovery, task.Now())
	if err := t.save(func(*task.History) {}); err != nil { // Wake has changed the recovery state
		return err
	}
	switch {
	case !until.IsZero():
		until = until.Add(time.Millisecond - 1).Truncate(time.Millisecond) // rounded up, since a record holds milliseconds
		return Cooling{until, "every model is out of action: " + why, causes}
	case slices.ContainsFunc(chain, func(c *candidate) bool { return c.Barred == "" && c.Cooldown.Class.Passes() }):
		return fault.Fail(fault.GaveUp, "gave up after waiting %s for a model: %s%s", t.settings.Recovery.GiveUp, why, next)
	}
	return fault.Fail(fault.NoModel, "no model could answer: %s%s", why, next)
}

func skips(candidates []*candidate) (all []model.Skip) {
	for _, c := range candidates {
		if reason := c.Reason(); reason != "" {
			all = append(all, model.Skip{Harness: c.Harness, Model: c.Model, Reason: reason})
		}
	}
	return all
}

func describe(skipped []model.Skip) string {
	var parts []string
	for _, skip := range skipped {
		parts = append(parts, fmt.Sprintf("%s (%s)", model.Member{Harness: skip.Harness, Model: skip.Model}, skip.Reason))
	}
	return strings.Join(parts, ", ")
}
