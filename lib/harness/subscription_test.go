package harness_test

import (
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

// TestSubscription leaves the logins of the other CLIs to TestConfinedCLIs, which has a proxy for them.
func TestSubscription(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			b := harnesstest.Named(t, name)
			b.Subscribe()
			events := b.Run("write "+b.Dir+"/a.txt text\nsay Written.", harness.Request{}, nil)
			events.Answered(t, "Written.")
			session, _, spent := events.Summary()
			if !b.UsedSubscription() || !b.Has("a.txt") || spent.Input != 200 || (spent.USD != nil) != b.Harness.CountsUSD {
				t.Errorf("with the key %s, usage %+v", b.LastRequest().Key, spent)
			}
			b.Record("subscription", events)

			b.Run("say Back.", harness.Request{Session: session, Model: b.CLI.Small}, nil).Answered(t, "Back.")
			b.Run("say Judged.", harness.Request{Permissions: model.ReadOnly, Isolated: true}, nil).Answered(t, "Judged.")
			if !b.UsedSubscription() {
				t.Errorf("an auditor used the key %s", b.LastRequest().Key)
			}
		})
	}
}

// TestKeyWarningTellsTheTruth compares each warning with the key that the real CLI then sends.
func TestKeyWarningTellsTheTruth(t *testing.T) {
	for _, c := range []struct{ name, cli, variable, settings string }{
		{name: "codex variable", cli: "codex", variable: "CODEX_API_KEY"},
		{name: "claude variable", cli: "claude", variable: "ANTHROPIC_API_KEY"},
		{name: "claude settings", cli: "claude", settings: "\ufeff" + `{"env": {"ANTHROPIC_API_KEY": "dummy"}}`},
		{name: "claude helper", cli: "claude", settings: `{"apiKeyHelper": "echo dummy"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := harnesstest.Named(t, c.cli)
			b.Subscribe()
			if c.variable != "" {
				t.Setenv(c.variable, "dummy")
			} else {
				harnesstest.Write(t, b.Home+"/.claude/settings.json", c.settings)
			}
			b.Run("say Hello.", harness.Request{}, nil).Answered(t, "Hello.")
			if warning := b.Harness.Warning(); b.UsedSubscription() != (warning == "") {
				t.Errorf("it sent the key %s, and the warning is %q", b.LastRequest().Key, warning)
			}
		})
	}
}
