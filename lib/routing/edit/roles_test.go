package edit

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleetkit/lib/catalog"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

func costing(id string, dollars float64) harness.Model {
	return harness.Model{ID: id, ContextWindow: 200_000, Price: model.Price{Input: dollars, Output: 5 * dollars}.Known()}
}

func described(id, resolved, description string) harness.Model {
	return harness.Model{ID: id, ResolvedID: resolved, Description: description}
}

func choose(start string, models []harness.Model) (main, strong, cheap, auditor Choice) {
	chosen := chooseRoles(Choice{Harness: "h", Model: start}, &catalog.Listing{Export: catalog.Export{Models: models}})
	return chosen[0], chosen[1], chosen[2], chosen[3]
}

func TestChooseRoles(t *testing.T) {
	family := []harness.Model{
		costing("a/acme-3-quick-20240307", 0.1), costing("a/acme-epic-5", 10), costing("a/acme-grand-4-10", 5),
		costing("a/acme-grand-4-10-fast", 5), costing("a/acme-grand-4-9", 5), costing("a/acme-plain-4", 3), costing("a/acme-plain-5", 2),
		costing("a/acme-quick-4-5-20251001", 1), costing("a/acme-quick-4-5", 1), costing("a/acme-quick-4-5:batch", 0.5),
		costing("a/acme-realtime", 4), costing("a/zeta-1", 0.2), costing("b/acme-tiny", 0.01),
	}
	subscription := []harness.Model{
		described("default", "acme-grand-5", "The recommended one"), described("grand", "acme-grand-5", "For complex work"),
		described("epic", "acme-epic-5", "For your toughest problems"), described("hidden", "", ""),
		described("plain", "acme-plain-5", "For simpler tasks"), described("quick", "acme-quick-5", "Fastest of all"),
	}
	cramped := costing("tiny", 0.1)
	cramped.ContextWindow = 8000

	for name, c := range map[string]struct {
		start  string
		models []harness.Model
		want   string // strong, cheap and auditor
	}{
		"old versions, offers and strangers":   {"a/acme-grand-4-10", family, "a/acme-grand-4-10 a/acme-quick-4-5 a/acme-plain-5"},
		"a dearer auditor if none is cheaper":  {"a/acme-plain-5", family, "a/acme-plain-5 a/acme-quick-4-5 a/acme-grand-4-10"},
		"the default is the cheapest":          {"a/acme-quick-4-5", family, "a/acme-quick-4-5 a/acme-quick-4-5 a/acme-plain-5"},
		"alone at its provider":                {"b/acme-tiny", family, "b/acme-tiny b/acme-tiny "},
		"a default that is not listed":         {"a/private", family, "a/private a/private "},
		"descriptions in place of prices":      {"acme-grand-5", subscription, "grand quick plain"},
		"the alias default is no auditor":      {"acme-plain-5", subscription, "plain quick grand"},
		"nor is auto":                          {"one", []harness.Model{described("auto", "", "Picks one"), {ID: "one"}}, "one one "},
		"two models":                           {"big", []harness.Model{costing("small", 1), costing("big", 9)}, "big small small"},
		"hardly cheaper":                       {"big", []harness.Model{costing("large", 8), costing("big", 9)}, "big big large"},
		"a smaller model with a longer name":   {"acme-5", []harness.Model{costing("acme-5", 9), costing("acme-5-mini", 1), costing("acme-5-pro", 90)}, "acme-5 acme-5-mini acme-5-mini"},
		"only older versions":                  {"acme-3", []harness.Model{costing("acme-1", 9), costing("acme-2", 9), costing("acme-3", 9)}, "acme-3 acme-3 acme-2"},
		"too small a window, or with no price": {"big", []harness.Model{cramped, costing("free", 0), costing("big", 9)}, "big big "},
		"nothing but ids":                      {"one", []harness.Model{{ID: "one"}, {ID: "two"}}, "one one "},
	} {
		_, strong, cheap, auditor := choose(c.start, c.models)
		if got := strong.Model + " " + cheap.Model + " " + auditor.Model; got != c.want {
			t.Errorf("%s: chose %q, want %q", name, got, c.want)
		}
	}
}

func TestADefaultThatIsNotForCodingIsPointedOut(t *testing.T) {
	main, _, _, _ := choose("a/acme-3-image", []harness.Model{costing("a/acme-3-image", 1)})
	if !strings.Contains(main.Why, `"image"`) {
		t.Errorf("the reason is %q", main.Why)
	}
}

func TestChosenRolesKeepToTheProviderAndDiffer(t *testing.T) {
	row := rapid.Custom(func(r *rapid.T) harness.Model {
		id := rapid.StringMatching(`[ab]/(acme|zeta)(-big|-small)?(-[1-3])?(-fast|:batch)?`).Draw(r, "id")
		return costing(id, float64(rapid.IntRange(0, 9).Draw(r, "dollars")))
	})
	rapid.Check(t, func(r *rapid.T) {
		models := rapid.SliceOfNDistinct(row, 1, 20, func(m harness.Model) string { return m.ID }).Draw(r, "catalog")
		own := rapid.SampledFrom(models).Draw(r, "default")
		main, strong, cheap, auditor := choose(own.ID, models)
		if main.Model != own.ID || strong.Model != own.ID {
			r.Fatalf("main is %s and strong is %s", main.Model, strong.Model)
		}
		for _, c := range []Choice{cheap, auditor} {
			if c.Model == "" || (c.Role == cheapRole && c.Model == own.ID) {
				continue
			}
			i := slices.IndexFunc(models, func(m harness.Model) bool { return m.ID == c.Model })
			if i < 0 || c.Model == own.ID || c.Model[0] != own.ID[0] {
				r.Fatalf("%s is %s", c.Role, c.Model)
			}
			if c.Role == cheapRole && models[i].Price.Output >= own.Price.Output {
				r.Fatalf("%s is not cheaper", c.Model)
			}
		}
	})
}
