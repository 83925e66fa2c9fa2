package edit

import (
	"cmp"
	"fmt"
	"slices"

	"fleetkit/lib/catalog"
	"fleetkit/lib/harness"
)

// The roles of a new index.
const (
	mainRole    = "main"
	strongRole  = "strong"
	cheapRole   = "cheap"
	auditorRole = "auditor"
)

// defaultAlias is a catalog's name for whatever its maker recommends. A role avoids it, since it
// tells neither a reader nor a cooldown which model is meant.
const defaultAlias = "default"

// cheapEnough is the most that a cheap model may cost, as a share of what the strong one does.
const cheapEnough = 0.75

// Choice is the model that Init gives a role on one harness.
type Choice struct {
	Role    string `json:"role"`
	Harness string `json:"harness"`
	Model   string `json:"model,omitzero"` // empty when the harness does not get the role
	Why     string `json:"why"`

	unlisted bool // the harness runs it, although its catalog omits it
}

// chooseRoles gives the roles main and strong the model that a harness starts from, and picks a
// cheap model and an auditor beside it. The listing is nil if the catalog could not be read.
func chooseRoles(start Choice, listing *catalog.Listing) []Choice {
	var others []candidate
	var own harness.Model
	if listing != nil {
		start.Model = aliasOf(start.Model, listing.Models)
		var listed bool
		own, listed = listing.Find(start.Model)
		start.unlisted = !listed
		if listed {
			others = alternativesTo(own, listing.Models)
		}
	}
	if word := specialty(start.Model); word != "" {
		start.Why += fmt.Sprintf(", but the word %q suggests that it is not made for coding", word)
	}
	main, strong := start, start
	main.Role, strong.Role = mainRole, strongRole
	// There is always a role cheap, so that a task which names it can run in any home.
	cheap := Choice{Role: cheapRole, Harness: start.Harness, Model: start.Model, Why: "the same as strong, since its catalog shows nothing much cheaper from the same provider"}
	auditor := Choice{Role: auditorRole, Harness: start.Harness, Why: "its catalog shows no other model from the same provider to compare"}

	if c, ok := cheapest(others); ok && c.relativeCost <= cheapEnough {
		cheap.Model = c.ID
		cheap.Why = "the cheapest current model from the same provider " + evidence(c.Model, own)
		if len(others) > 1 { // A third model is independent of the work of both.
			others = slices.DeleteFunc(others, func(other candidate) bool { return other.name == c.name })
		}
	}
	if c, ok := nearestInCost(others); ok {
		auditor.Model = c.ID
		auditor.Why = "another current model, near to strong in cost " + evidence(c.Model, own)
	}
	return []Choice{main, strong, cheap, auditor}
}

// aliasOf returns the catalog's alias for an id, which follows the model's upgrades, or else the id.
func aliasOf(id string, models []harness.Model) string {
	for _, m := range models {
		if m.ResolvedID == id && m.ID != defaultAlias {
			return m.ID
		}
	}
	return id
}

func byCost(a, b candidate) int { return cmp.Compare(a.relativeCost, b.relativeCost) }

func cheapest(candidates []candidate) (candidate, bool) {
	if len(candidates) == 0 {
		return candidate{}, false
	}
	return slices.MinFunc(candidates, byCost), true
}

// nearestInCost takes a model that is dearer than the user's own only when there is no other.
// Of two that cost the same, it takes the earlier in the catalog.
func nearestInCost(candidates []candidate) (candidate, bool) {
	noDearer := keep(candidates, func(c candidate) bool { return c.relativeCost <= 1 })
	if len(noDearer) == 0 {
		return cheapest(candidates)
	}
	return slices.MaxFunc(noDearer, byCost), true
}

// evidence quotes what the catalog says of a model's cost.
func evidence(m, own harness.Model) string {
	if !priced(own) {
		return fmt.Sprintf("(%q)", m.Description)
	}
	return fmt.Sprintf("($%g in and $%g out for a million tokens, against $%g and $%g)", m.Price.Input, m.Price.Output, own.Price.Input, own.Price.Output)
}
