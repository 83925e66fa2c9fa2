package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fleetkit/lib/catalog"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
)

// member is one thing to try: a member of some chains, on one account.
type member struct {
	model.Member
	agent    *harness.Harness // nil if unfit is set
	chains   []string         // their places in the dispatch file
	isolated bool             // it is only ever a judge or an auditor
	unfit    error            // why routing would skip it
}

func (m member) readOnly() bool { return m.Permissions == model.ReadOnly }

func (m member) account() string {
	if m.agent == nil {
		return ""
	}
	return m.agent.AccountName
}

// name tells the member from every other that is tried.
func (m member) name() string {
	name := m.String()
	if m.Model == "" && m.Role != "" {
		name += ":role:" + m.Role
	}
	if m.Effort != "" {
		name += "@" + m.Effort
	}
	name = model.OnAccount(name, m.account())
	if m.Permissions == model.Bypass {
		name += " (bypass)"
	}
	return name
}

// chainsToTry returns the chains of the dispatch file. If none of them has a worker, it adds the
// harness that a task would get.
func chainsToTry(d *routing.Dispatch, harnesses harness.Set) []routing.NamedChain {
	chains := d.Chains()
	hasWorker := func(c routing.NamedChain) bool { return !c.OnlyReads() && len(c.Profiles()) > 0 }
	first := slices.IndexFunc(harnesses, func(h *harness.Harness) bool { return h.Installed() == nil })
	if first < 0 || slices.ContainsFunc(chains, hasWorker) {
		return chains
	}
	return append(chains, routing.NamedChain{Name: "default", Chain: model.Chain{{Harness: harnesses[first].Name}}})
}

// membersOf resolves chains as routing would, and returns each member once for each of its accounts.
func membersOf(ctx context.Context, chains []routing.NamedChain, index *routing.Index, catalogs *catalog.Set) (members []member) {
	var listed []string
	for _, chain := range chains {
		for _, p := range chain.Profiles() {
			if p.Model != "" || p.Role != "" {
				listed = append(listed, p.Harness)
			}
		}
	}
	slices.Sort(listed)
	catalogs.Warm(ctx, slices.Compact(listed), false)

	for _, chain := range chains {
		for _, p := range chain.Profiles() {
			p.Then, p.After = nil, "" // Profiles lists the Then too.
			if chain.OnlyReads() {
				p.Permissions = model.ReadOnly
			}
			m := member{chains: []string{chain.Name}, isolated: chain.Isolated()}
			members = append(members, m.resolve(ctx, p, index, catalogs)...)
		}
	}
	return distinct(members)
}

// resolve fills in the member from a profile, once for each account of its harness.
func (m member) resolve(ctx context.Context, p model.Profile, index *routing.Index, catalogs *catalog.Set) (onEachAccount []member) {
	m.Member, m.unfit = index.Member(p)
	if m.unfit == nil {
		m.Member, m.unfit = index.Admit(ctx, catalogs, m.Member)
	}
	agent, err := catalogs.Harnesses.Get(m.Harness)
	m.unfit = cmp.Or(m.unfit, err)
	if m.unfit != nil {
		return []member{m}
	}
	for _, account := range agent.Accounts() {
		m.agent = account
		onEachAccount = append(onEachAccount, m)
	}
	return onEachAccount
}

// distinct merges the members that have one name, in the order in which they first come. One that
// both works and reads is tried as a worker.
func distinct(members []member) (merged []member) {
	for _, m := range members {
		i := slices.IndexFunc(merged, func(old member) bool { return strings.EqualFold(old.name(), m.name()) })
		if i < 0 {
			merged = append(merged, m)
			continue
		}
		old := &merged[i]
		if !slices.Contains(old.chains, m.chains[0]) {
			old.chains = slices.Concat(old.chains, m.chains)
		}
		old.isolated = old.isolated && m.isolated
		if old.readOnly() {
			old.Permissions = m.Permissions
		}
	}
	return merged
}
