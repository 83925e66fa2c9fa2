package ask

import (
	"cmp"
	"context"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/quota"
	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
)

// candidate is a member of the chain on one of its harness's accounts, as things stand now.
type candidate struct {
	model.Member
	health.Standing
	agent   *harness.Harness // nil if the member cannot be run at all
	key     health.Key
	outlook quota.Outlook
	reading quota.Reading // from which that comes
	primary bool
	skipped []model.Skip
	probe   *disk.Lock // held while this run tries a cooling model for all the others
}

// account returns the name of the candidate's account, if it has one.
func (c *candidate) account() string {
	if c.agent == nil {
		return ""
	}
	return c.agent.AccountName
}

func (c *candidate) name() string { return model.OnAccount(c.String(), c.account()) }

func (c *candidate) skip(reason string) model.Skip {
	return model.Skip{Harness: c.Harness, Model: c.Model, Account: c.account(), Reason: reason}
}

// release lets other runs try the model.
func (c *candidate) release() {
	if c.probe != nil {
		c.probe.Release()
		c.probe = nil
	}
}

// lookUp looks members up in today's index, this home's harnesses, the cooldowns and the quota.
// It returns each once for each of its accounts.
func (t *turn) lookUp(members ...model.Member) (candidates []*candidate, err error) {
	cooldowns, err := health.Read(t.Home)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		vetted := t.vet(m)
		if vetted.agent == nil {
			candidates = append(candidates, &vetted)
			continue
		}
		for _, agent := range vetted.agent.Accounts() {
			c := vetted
			c.agent = agent
			c.key = health.KeyOf(agent.Name, agent.Account, c.Model)
			c.Standing = cooldowns.Standing(c.key)
			c.Barred = cmp.Or(t.state.Barred[c.String()], t.state.Barred[c.name()])
			reading, err := t.readingOf(&c)
			if err != nil {
				return nil, err
			}
			t.assess(&c, reading)
			candidates = append(candidates, &c)
		}
	}
	return candidates, nil
}

// vet returns the model that a member stands for at this point of the run, with its harness.
func (t *turn) vet(m model.Member) (c candidate) {
	if t.prompt.Purpose.Works() && t.thread.Cheap && m.Then != nil {
		m = *m.Then
	}
	if !t.prompt.Purpose.Works() || t.ReadOnly {
		m.Then = nil
	}
	var err error
	c.Member, err = routing.Vet(t.Home, m)
	if err == nil {
		c.agent, err = t.harnesses.Get(c.Harness)
	}
	switch {
	case err != nil:
		c.Barred = err.Error()
	case c.Model != m.Model:
		c.skipped = []model.Skip{{Harness: m.Harness, Model: m.Model, Reason: "retired or forbidden in today's index, so its role was resolved anew"}}
	}
	return c
}

func (t *turn) lookUpChain() ([]*candidate, error) { return t.lookUp(t.Chain...) }

// freshChain is lookUpChain once the readings that a setting depends on are recent.
func (t *turn) freshChain(ctx context.Context) ([]*candidate, error) {
	chain, err := t.lookUpChain()
	if err != nil {
		return nil, err
	}
	asked, err := t.refreshQuota(ctx, chain)
	if err != nil || !asked {
		return chain, err
	}
	return t.lookUpChain()
}

// byQuota returns the chain in the order that its settings and its quota give it.
func byQuota(chain []*candidate) (order []*candidate) {
	var outlooks []quota.Outlook
	for _, c := range chain {
		outlooks = append(outlooks, c.outlook)
	}
	for _, i := range quota.Order(outlooks) {
		order = append(order, chain[i])
	}
	return order
}
