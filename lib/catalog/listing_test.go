package catalog

import (
	"testing"

	"fleetkit/lib/harness"
)

func TestFind(t *testing.T) {
	models := Export{[]harness.Model{{ID: "p/big"}, {ID: "alias", ResolvedID: "real"}, {ID: "real[1m]"}, {ID: "p/q:7b"}}}
	loose, tagged := harness.Traits{LooseIDs: true}, harness.Traits{TaggedIDs: true}
	for _, c := range []struct {
		traits   harness.Traits
		id, want string
	}{
		{loose, "p/big", "p/big"}, {loose, "big", "p/big"}, {loose, "p/big:low", "p/big"}, {loose, "q:7b", "p/q:7b"},
		{loose, "p/bi", ""}, {loose, "z/big", ""}, {loose, "p/q", ""}, {loose, "p/big[1m]", ""}, {loose, "P/BIG", ""},
		{tagged, "real", "alias"}, {tagged, "real[1m]", "real[1m]"}, {tagged, "alias[1m]", "alias"}, {tagged, "big", ""},
	} {
		if got, _ := (&Listing{Export: models, Traits: c.traits}).Find(c.id); got.ID != c.want {
			t.Errorf("%+v: found %q", c, got.ID)
		}
	}
}

func TestFitEffort(t *testing.T) {
	offered := []string{"xhigh", "low", "high"}
	for asked, want := range map[string]string{"": "", "auto": "auto", "low": "low", "off": "low", "medium": "high", "max": "xhigh"} {
		if got, err := FitEffort(asked, offered); got != want || err != nil {
			t.Errorf("%q became %q, %v", asked, got, err)
		}
	}
	if got, _ := FitEffort("max", nil); got != "max" {
		t.Errorf("with nothing known, max became %q", got)
	}
	if got, _ := FitEffort("max", []string{}); got != "" {
		t.Errorf("on a model that takes none, max became %q", got)
	}
	if _, err := FitEffort("hgih", offered); err == nil {
		t.Error("a misspelt effort passed")
	}
}
