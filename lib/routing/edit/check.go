package edit

import (
	"context"
	"fmt"
	"slices"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
)

// Checker checks today's pair for a person.
type Checker struct {
	Home     *home.Home
	Catalogs *catalog.Set
}

// Findings is what a check has to say.
type Findings struct {
	Faults     []error
	Notes      []string
	Unverified []string
}

// All checks both files against fresh catalogs: wholly, or for one harness. A broken dispatch
// file does not keep the index from being checked.
func (c Checker) All(ctx context.Context, harness string) (found Findings) {
	files, err := routing.ReadPair(c.Home)
	if err != nil {
		return Findings{Faults: []error{err}}
	}
	if _, err := routing.ParseIndex(c.Home.Config(routing.IndexFile), files.Index); err != nil {
		found.Faults = append(found.Faults, err)
		files.Index = nil
	}
	if _, err := routing.ParseDispatch(c.Home.Config(routing.DispatchFile), files.Dispatch); err != nil {
		found.Faults = append(found.Faults, err)
	}
	if found.Faults != nil {
		files.Dispatch = nil // Without an index, every role in the rules would be one more fault.
	}
	g, _ := files.Parse("") // What is left has just been parsed.
	wanted := func(u routing.Use) bool { return harness == "" || routing.On(harness)(u) }
	uses, _ := g.Uses()
	var names []string
	for _, u := range uses {
		if wanted(u) && u.Model != "" {
			names = append(names, u.Harness)
		}
	}
	if _, unknown := c.Catalogs.Harnesses.Get(harness); harness != "" && names == nil && unknown != nil {
		found.Faults = append(found.Faults, unknown)
	}
	c.Catalogs.Warm(ctx, names, true)
	report := g.Check(ctx, c.Catalogs, wanted)
	for _, f := range report.Faults {
		if wanted(f.Use) {
			found.Faults = append(found.Faults, f)
		}
	}
	report.Notes = append(report.Notes, g.Dispatch.Unapplied()...)
	summary := fmt.Sprintf("ids checked: %d, not verified: %d, faults: %d", report.Checked, len(report.Unverified), len(found.Faults))
	found.Notes = slices.Concat(report.Notes, []string{summary})
	found.Unverified = report.Unverified
	return found
}

// One checks an id as firstmate does: the catalog is asked only about an entry of the index.
func (c Checker) One(ctx context.Context, harness, id string) (found Findings) {
	index, err := routing.CurrentIndex(c.Home)
	if err == nil {
		err = routing.CheckName("the id", id)
	}
	if err != nil {
		return Findings{Faults: []error{err}}
	}
	m := model.Member{Harness: harness, Model: id, Role: index.RoleOf(harness, id)}
	verified, err := false, index.Veto(m)
	if m.Role != "" {
		_, verified, err = index.Verify(ctx, c.Catalogs, m)
	}
	switch {
	case fault.Is(err, fault.Forbidden):
		found.Faults = []error{err}
	case err != nil:
		found.Faults = []error{fault.Refuse(fault.From(err).Code, "%s", routing.Use{Member: m}.Headline()), err}
	case !verified:
		found.Unverified = []string{m.String()}
	}
	return found
}
