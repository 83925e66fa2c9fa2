package ask

import (
	"context"
	"slices"
)

// Prospect is how one member of a chain stands on one of its accounts.
type Prospect struct {
	Name    string
	Figures string // of its quota
	Out     string // why it cannot be asked now, if it cannot
}

// Prospects returns the chain in the order in which a new run would take it now. It returns nothing
// if neither quota nor accounts bear on that. Unless offline, it may ask the harnesses for their quota.
func (a *Asker) Prospects(ctx context.Context, offline bool) ([]Prospect, error) {
	t, err := a.begin(Prompt{})
	if err != nil {
		return nil, err
	}
	chain, err := t.lookUpChain()
	if err == nil && !offline {
		chain, err = t.freshChain(ctx)
	}
	bears := func(c *candidate) bool { return c.Steered() || c.outlook.Figures != nil || c.account() != "" }
	if err != nil || !slices.ContainsFunc(chain, bears) {
		return nil, err
	}
	var prospects []Prospect
	for _, c := range byQuota(chain) {
		prospects = append(prospects, Prospect{Name: c.name(), Figures: c.outlook.String(), Out: c.Reason()})
	}
	return prospects, nil
}
