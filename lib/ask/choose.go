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

// seat is a member of the chain as things stand now.
type seat struct {
	model.Member
	health.Standing
	agent   *harness.Harness
	key     health.Key
	primary bool
	skipped []model.Skip
	probe   *disk.Lock // held while this run tries a cooling model for all the others
}

// seat looks a member up in today's index, this home's harnesses and the cooldowns.
func (t *turn) seat(m model.Member, cooldowns health.Table) *seat {
	if t.prompt.Purpose.Works() && t.thread.Cheap && m.Then != nil {
		m = *m.Then
	}
	if !t.prompt.Purpose.Works() || t.ReadOnly {
		m.Then = nil
	}
	s := &seat{}
	var err error
	if s.Member, err = routing.Vet(t.Home, m); err == nil {
		s.agent, err = t.harnesses.Get(s.Harness)
	}
	if err != nil {
		s.Barred = err.Error()
		return s
	}
	if s.Model != m.Model {
		s.skipped = []model.Skip{{Harness: m.Harness, Model: m.Model, Reason: "retired or forbidden in today's index, so its role was resolved anew"}}
	}
	s.key = health.KeyOf(s.agent.Name, s.agent.Account, s.Model)
	s.Standing = health.Standing{Barred: t.state.Barred[s.String()], Cooldown: cooldowns.Find(s.key)}
	return s
}

// survey returns the chain in order, and those of its members that may be asked now, best first.
func (t *turn) survey() (chain, choices []*seat, err error) {
	cooldowns, err := health.Read(t.Home)
	if err != nil {
		return nil, nil, err
	}
	for i, m := range t.Chain {
		chain = append(chain, t.seat(m, cooldowns))
		chain[i].primary = i == 0
	}
	// Failback happens only between turns.
	order := slices.Clone(chain)
	on := slices.IndexFunc(chain, func(s *seat) bool { return s.String() == t.state.On })
	if on > 0 && (t.tried || t.dispatch.Failback == routing.Sticky) {
		order = slices.Concat(chain[on:], chain[:on])
	}
	var cramped []*seat
	for _, i := range health.Choices(standings(order), t.state, t.began, time.Now()) {
		if t.outgrown(order[i]) {
			cramped = append(cramped, order[i])
		} else {
			choices = append(choices, order[i])
		}
	}
	return chain, append(choices, cramped...), nil
}

func (t *turn) outgrown(s *seat) bool {
	return t.state.Outgrown > 0 && s.ContextWindow <= t.state.Outgrown
}

func standings(seats []*seat) (all []health.Standing) {
	for _, s := range seats {
		all = append(all, s.Standing)
	}
	return all
}

// choose returns the member to ask, or else Cooling or the reason to fail.
func (t *turn) choose(ctx context.Context) (*seat, error) {
	for {
		chain, choices, err := t.survey()
		if err != nil {
			return nil, err
		}
		if len(choices) == 0 {
			return nil, t.exhausted(chain)
		}
		for _, s := range choices {
			if s.Cooldown != nil {
				if s.probe, err = health.Claim(t.Home, *s.Cooldown); err != nil {
					return nil, err
				} else if s.probe == nil {
					continue
				}
			}
			s.skipped = append(skips(chain[:slices.Index(chain, s)]), s.skipped...)
			return s, nil
		}
		// Other runs are trying all of them, and will soon know.
		if err := health.AwaitProbe(ctx, t.Home, choices[0].Cooldown.Key); err != nil {
			return nil, err
		}
	}
}

// anyOther reports whether a fitting member other than this attempt's could be asked now.
func (at *attempt) anyOther(fits func(*seat) bool) bool {
	_, choices, _ := at.survey() // the next choice reports an error
	return slices.ContainsFunc(choices, func(s *seat) bool { return s.key != at.seat.key && fits(s) })
}

// exhausted says what becomes of a turn that has nobody to ask.
func (t *turn) exhausted(chain []*seat) error {
	why, next := cmp.Or(describe(skips(chain)), "the chain is empty"), ""
	var causes health.Table
	for _, s := range chain {
		if s.Cooldown != nil {
			causes, next = append(causes, *s.Cooldown), "; once that is mended, control health --clear lifts the cooldowns"
		}
	}
	until := health.Wake(standings(chain), &t.state, t.settings.Recovery, task.Now())
	switch err := t.save(func(*task.History) {}); {
	case err != nil:
		return err
	case !until.IsZero():
		until = until.Add(time.Millisecond - 1).Truncate(time.Millisecond) // up to what a record holds
		return Cooling{until, "every model is out of action: " + why, causes}
	case slices.ContainsFunc(chain, func(s *seat) bool { return s.Barred == "" && s.Cooldown.Class.Passes() }):
		return fault.Fail(fault.GaveUp, "gave up after waiting %s for a model: %s%s", t.settings.Recovery.GiveUp, why, next)
	}
	return fault.Fail(fault.NoModel, "no model could answer: %s%s", why, next)
}

func skips(seats []*seat) (all []model.Skip) {
	for _, s := range seats {
		if reason := s.Reason(); reason != "" {
			all = append(all, model.Skip{Harness: s.Harness, Model: s.Model, Reason: reason})
		}
	}
	return all
}

func describe(skipped []model.Skip) string {
	var parts []string
	for _, s := range skipped {
		parts = append(parts, fmt.Sprintf("%s (%s)", model.Member{Harness: s.Harness, Model: s.Model}, s.Reason))
	}
	return strings.Join(parts, ", ")
}
