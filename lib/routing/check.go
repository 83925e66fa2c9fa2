package routing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
	"fleetkit/lib/model"
)

// Use is one place where a pair names a model.
type Use struct {
	model.Member
	Chain string // its place in the dispatch file; empty for an entry of the index
}

// Fault is a use that could not run anywhere that has the same catalogs.
type Fault struct {
	Use
	Err error
}

// Headline is the refusal of an id in the words that firstmate's scripts expect.
func (u Use) Headline() string {
	line := fmt.Sprintf("id '%s' absent or retired in %s catalog", u.Model, u.Harness)
	if u.Role != "" {
		line += fmt.Sprintf(" (role '%s')", u.Role)
	}
	return line
}

func (f Fault) Error() string {
	if f.Chain == "" {
		return f.Headline() + ": " + f.Err.Error()
	}
	return fmt.Sprintf("%s: %s: %v", DispatchFile, f.Chain, f.Err)
}

func (f Fault) Unwrap() error { return f.Err }

// Report is what checking a pair found.
type Report struct {
	Faults     []Fault
	Notes      []string // what is allowed, but worth knowing
	Checked    int      // how many ids, each harness's counted apart
	Unverified []string // those with no evidence for or against, as HARNESS:ID
}

// Uses lists the models that the pair names, and the profiles whose role gives no model.
func (g *Generation) Uses() (uses []Use, unresolved []Fault) {
	for _, m := range g.Index.Members() {
		uses = append(uses, Use{Member: m})
	}
	for _, c := range g.Dispatch.Chains() {
		for _, p := range c.Profiles() {
			if m, err := g.Index.Member(p); err != nil {
				unresolved = append(unresolved, Fault{Use{m, c.Name}, err})
			} else {
				uses = append(uses, Use{m, c.Name})
			}
		}
	}
	return uses, unresolved
}

// Check finds every fault of the pair: roles that do not resolve, retired ids, and ids that a
// catalog lacks. Catalogs are asked about the uses that ask picks; nil picks them all.
func (g *Generation) Check(ctx context.Context, catalogs *catalog.Set, ask func(Use) bool) Report {
	uses, faults := g.Uses()
	report := Report{Faults: faults}
	asked := func(u Use) bool { return u.Model != "" && (ask == nil || ask(u)) }
	var harnesses []string
	for _, u := range uses {
		if asked(u) {
			harnesses = append(harnesses, u.Harness)
		}
	}
	catalogs.Warm(ctx, harnesses, false)
	counted := map[string]bool{}
	for _, u := range uses {
		verified, err := false, g.Index.Veto(u.Member)
		if asked(u) {
			verified, err = g.verify(ctx, catalogs, u)
		}
		if _, unknown := catalogs.Harness(u.Harness); unknown != nil && u.Chain != "" {
			report.note("profiles for %s are skipped: this home does not know that harness", u.Harness)
		}
		// A fault in a role's id is reported once, for its entry in the index, and not for each chain.
		viaRole := u.Chain != "" && u.Role != ""
		switch {
		case fault.Is(err, fault.Forbidden):
			report.note("%s is skipped in every chain: it is forbidden", u.Member)
		case err != nil && (!viaRole || fault.Is(err, fault.BadEffort)):
			report.Faults = append(report.Faults, Fault{u, err})
		}
		if id := u.String(); asked(u) && !counted[id] {
			counted[id] = true
			if !verified && err == nil {
				report.Unverified = append(report.Unverified, id)
			}
		}
	}
	report.Checked = len(counted)
	return report
}

func (g *Generation) verify(ctx context.Context, catalogs *catalog.Set, u Use) (bool, error) {
	row, verified, err := g.Index.Verify(ctx, catalogs, u.Member)
	if err == nil {
		_, err = g.Index.describe(u.Member, row)
	}
	return verified, err
}

func (r *Report) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// On returns a filter for Check that picks one harness.
func On(harness string) func(Use) bool {
	return func(u Use) bool { return strings.EqualFold(u.Harness, harness) }
}
