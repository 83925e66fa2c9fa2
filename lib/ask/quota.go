package ask

import (
	"cmp"
	"context"
	"slices"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/quota"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

func (t *turn) quotaPolicy() quota.Policy {
	return quota.Policy{AvoidOverage: t.settings.Overage == home.AvoidOverage, Horizon: t.dispatch.Horizon()}
}

// meterOf returns the account and the provider whose windows a candidate draws on. A harness that
// has none of its own may share another's subscription, which its profile's provider then names.
func (t *turn) meterOf(c *candidate) (agent *harness.Harness, provider string) {
	if c.Provider != "" && !c.agent.Metered() {
		if other, err := t.harnesses.Get(string(c.Provider)); err == nil && other.Metered() {
			return other, ""
		}
	}
	return c.agent, c.key.Provider
}

// assess adds to a candidate what its account's quota means for it. A hold counts as a cooldown with a known end.
func (t *turn) assess(c *candidate, readings quota.Table) {
	agent, provider := t.meterOf(c)
	c.outlook = quota.Assess(readings.Find(quota.AccountOf(agent), provider), c.Member, t.quotaPolicy(), time.Now())
	hold := c.outlook.Hold
	if hold == nil {
		return
	}
	c.Inferred = false
	if c.Cooldown == nil || !c.Cooldown.Known || c.Cooldown.Until.Before(hold.Until) {
		c.Cooldown = &health.Cooldown{Key: c.key, Class: task.Quota, Message: hold.Why, Known: true, Until: hold.Until, Retry: hold.Until}
	}
}

// refreshQuota asks the harnesses of the chain for their quota, where a setting depends on that
// and the reading is old. Without such a setting no process is started.
func (t *turn) refreshQuota(ctx context.Context, chain []*candidate) (asked bool, err error) {
	var agents []*harness.Harness
	for _, c := range chain {
		if c.Barred != "" {
			continue
		}
		agent, _ := t.meterOf(c)
		matters := c.Steered() || t.quotaPolicy() != (quota.Policy{}) || len(agent.Accounts()) > 1
		if matters && agent.Metered() && !slices.Contains(agents, agent) {
			agents = append(agents, agent)
		}
	}
	return agents != nil, quota.Refresh(ctx, t.Home, agents, quota.MaxAge)
}

// metered takes in what the harness has said of its account, for this run and all the others.
func (at *attempt) metered(q model.Quota) {
	c, now := at.member, time.Now().UTC()
	q.Provider = cmp.Or(q.Provider, c.key.Provider)
	at.said = q
	account := quota.AccountOf(c.agent)
	var reading quota.Reading
	err := quota.Update(at.Home, func(t quota.Table) quota.Table {
		t = t.Note(account, q, now)
		reading = t.Find(account, q.Provider)
		return t
	})
	if err != nil {
		at.notice("%v", err)
	}
	at.hold = quota.Assess(reading, at.served(), at.quotaPolicy(), now).Hold
	if q.Overage {
		at.noteOverage()
	}

	// Some harnesses tell their quota only when a request's tool calls are over. But a full window
	// may announce a refusal, which belongs on the record.
	if _, full := quota.Refusing(q, at.served(), now); !full || q.Overage {
		at.leaveIfHeld()
	}
}

func (at *attempt) noteOverage() {
	if !at.Overage {
		at.Overage = true
		at.notice("%s has used up its subscription, and what it does now is paid overage", at.member.name())
		at.saveLive()
	}
}

// served returns the member with the id of the model that has answered for it, if that is known.
func (at *attempt) served() model.Member {
	m := at.member.Member
	m.ResolvedID = cmp.Or(at.ServedModel, m.ResolvedID)
	return m
}

// leaveIfHeld interrupts an agent whose account is no longer to be used, between two tool calls,
// so that the next attempt can go on from there. An account that is merely full is left only for
// another, since its provider may let the turn finish.
func (at *attempt) leaveIfHeld() {
	if at.hold == nil || at.settled || at.switching || at.leaving {
		return
	}
	betweenTools := at.afterTool && at.watchdog.Activity() == ""
	if !betweenTools || !time.Now().Before(at.hold.Until) {
		return
	}
	if !at.hold.Chosen && !at.anyOther(func(*candidate) bool { return true }) {
		return
	}
	at.leaving = true
	at.notice("leaving %s: %s", at.member.name(), at.hold.Why)
	at.interrupt()
}

// refusedByWindow puts what the harness has said of a full window in the place of what an error's
// words suggest. That knows the exact reset, and whether other models are out too.
func (at *attempt) refusedByWindow(f *task.Failure) {
	at.limit = nil
	if f.Class != task.Quota && f.Class != task.Billing && f.Class != task.RateLimit {
		return
	}
	if window, found := quota.Refusing(at.said, at.served(), time.Now()); found && !at.said.Overage {
		f.Class, f.RetryAt = task.Quota, window.Resets
		at.limit = &window
	}
}
