package defined_test

import (
	"testing"

	"fleetkit/lib/harness/harnesstest"
)

func TestDefinedCatalog(t *testing.T) {
	for _, catalog := range []string{
		`{"argv": ["printf", "a  first\\r\\n\\nb\\n"]}`,
		`{"argv": ["echo", "[\"a\", {\"id\": \"b\"}]"], "jq": ".[]"}`,
	} {
		models, err := harnesstest.Load(t, `{"harnesses": {"mine": {"headless": ["true"], "catalog": `+catalog+`}}}`, "mine").Models(t.Context())
		if err != nil || len(models) != 2 || models[0].ID != "a" || models[1].ID != "b" {
			t.Errorf("%s gives %v, %v", catalog, models, err)
		}
	}
}
