package defined_test

import (
	"slices"
	"testing"

	"fleetkit/lib/harness"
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

func TestOnlyAnIsolatedTurnGetsTheFirstEnvFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("ALREADY", "set")
	harnesstest.Write(t, dir+"/first", "\ufeffBARE = a b # note\r\n\r\n# OFF=1\r\nstray words\r\n"+
		"export DOUBLE=\"c # d\"\r\nSINGLE='$e'\r\nEMPTY=\r\nALREADY=filed\r\nTRUST=true")
	harnesstest.Write(t, dir+"/second", "LATER=1\n")
	entry := `{"acp": ["a"], "env": {"TRUST": "{trusted}"}, "env_files": ["~/missing", "${NO_SUCH_HOME:-~}/first", "~/second"]}`
	h := harnesstest.Load(t, `{"harnesses": {"mine": `+entry+`}}`, "mine")

	// Of two entries for one variable, a process gets the later.
	for isolated, want := range map[bool][]string{
		true:  {"BARE=a b", "DOUBLE=c # d", "SINGLE=$e", "EMPTY=", "TRUST=true", "TRUST=false"},
		false: {"TRUST=true"},
	} {
		launch, err := h.Adapter.Begin(harness.Request{Isolated: isolated})
		if err != nil || !slices.Equal(launch.Env, want) {
			t.Errorf("isolated %v: got %q, %v; want %q", isolated, launch.Env, err, want)
		}
	}
}
