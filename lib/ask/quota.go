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

// readingOf returns what is known now of the windows that a candidate draws on.
func (t *turn) readingOf(c *candidate) (quota.Reading, error) {
	agent, provider := t.meterOf(c)
	account := quota.AccountOf(agent)
	var agents int
	if c.Floor.Applies() {
		agents = quota.Agents(t.Home, account, provider, t.seat)
	}
	readings, err := quota.Read(t.Home)
	reading := readings.Find(account, provider).At(time.Now())
	if len(reading.Windows) > 0 && c.agent.ChargesKey() { // They are those of a subscription that it is not using.
		return quota.Reading{}, err
	}
	reading.Agents = agents
	return reading, err
}

// holdOf returns what now keeps a member from a candidate's account, if anything does.
func (t *turn) holdOf(c *candidate, m model.Member) (*quota.Hold, error) {
	reading, err := t.readingOf(c)
	return quota.Assess(reading, m, t.quotaPolicy(), time.Now()).Hold, err
}

// served returns a member with the id of the model that last answered for it in this run, if that
// is known. Choosing an agent and interrupting it must go by the same windows, or each undoes the other.
func (t *turn) served(m model.Member) model.Member {
	for _, a := range t.history.Attempts {
		if a.String() == m.String() {
			m.ResolvedID = cmp.Or(a.ServedModel, m.ResolvedID)
		}
	}
	return m
}

// assess adds to a candidate what its account's quota means for it. A hold counts as a cooldown.
func (t *turn) assess(c *candidate, reading quota.Reading) {
	c.reading = reading
	if c.Cooldown != nil && c.Cooldown.Window != "" && c.reading.Reopened(c.Cooldown.Window, c.Cooldown.Failed) {
		c.Cooldown.Until, c.Cooldown.Retry = c.Cooldown.Failed, c.Cooldown.Failed // It is over, so one run tries the model for all.
	}
	c.outlook = quota.Assess(c.reading, t.served(c.Member), t.quotaPolicy(), time.Now())
	hold := c.outlook.Hold
	if hold == nil {
		return
	}
	c.Inferred = false
	if c.Cooldown == nil || !c.Cooldown.Known || c.Cooldown.Until.Before(hold.Until) {
		c.Cooldown = &health.Cooldown{
			Key: c.key, Class: task.Quota, Message: hold.Why,
			Since: hold.Since, Known: hold.Known, Until: hold.Until, Retry: hold.Until,
		}
	}
}

// refreshQuota asks the harnesses of the chain for their quota, where the reading is old and either a
// setting depends on it or it keeps a member out. Otherwise no process is started.
func (t *turn) refreshQuota(ctx context.Context, chain []*candidate) (asked bool, err error) {
	var agents []*harness.Harness
	for _, c := range chain {
		if c.Barred != "" {
			continue
		}
		agent, _ := t.meterOf(c)
		steered := c.Steered() || t.quotaPolicy() != (quota.Policy{}) || len(agent.Accounts()) > 1
		matters := steered || c.outlook.Hold != nil
		if matters && agent.Metered() && !slices.Contains(agents, agent) {
			agents = append(agents, agent)
		}
	}
	return agents != nil, quota.Refresh(ctx, t.Home, agents, quota.MaxAge)
}
