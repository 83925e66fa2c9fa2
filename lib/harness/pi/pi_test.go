package pi_test

import (
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestRealPiUsesItsPinnedAccount(t *testing.T) {
	b := harnesstest.Named(t, "pi")
	harnesstest.Write(t, b.Home+"/work/models.json", `{"providers": {"mock": {"baseUrl": "`+b.Model.URL+`/v1", "api": "openai-completions", "apiKey": "work-key", "models": [{"id": "big"}]}}}`)
	b.Harness = harnesstest.Load(t, `{"accounts": {"pi": {"dir": "~/work"}}}`, "pi")
	b.Run("say Hello.", harness.Request{}, nil).Answered(t, "Hello.")
	if models, err := b.Harness.Models(t.Context()); b.LastRequest().Key != "work-key" || len(models) != 1 {
		t.Errorf("key %q, catalog %v, %v", b.LastRequest().Key, models, err)
	}
}
