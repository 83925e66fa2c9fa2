package harness_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

// subscribe logs claude or codex in to a dummy subscription, in place of its API key.
func (b *bench) subscribe() {
	env, err := b.cli.Subscribe(b.home+"/."+b.cli.Name, "subscriber", b.model.URL)
	check(b, err)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		b.Setenv(name, value)
	}
}

func (b *bench) usedSubscription() bool { return strings.HasSuffix(b.lastRequest().Key, ".subscriber") }

// TestSubscription leaves the logins of the other CLIs to TestConfinedCLIs, which has a proxy for them.
func TestSubscription(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			b := named(t, name)
			b.subscribe()
			events := b.run("write "+b.dir+"/a.txt text\nsay Written.", harness.Request{}, nil)
			events.answered(t, "Written.")
			session, _, spent := events.summary()
			if !b.usedSubscription() || !b.has("a.txt") || spent.Input != 200 || (spent.USD != nil) != b.harness.CountsUSD {
				t.Errorf("with the key %s, usage %+v", b.lastRequest().Key, spent)
			}
			b.record("subscription", events)

			b.run("say Back.", harness.Request{Session: session, Model: b.cli.Small}, nil).answered(t, "Back.")
			b.run("say Judged.", harness.Request{Permissions: model.ReadOnly, Isolated: true}, nil).answered(t, "Judged.")
			if !b.usedSubscription() {
				t.Errorf("an auditor used the key %s", b.lastRequest().Key)
			}
		})
	}
}

// TestClaudeCatalogOnASubscription compares prices with those listed for a key, and windows with those that a turn reports.
func TestClaudeCatalogOnASubscription(t *testing.T) {
	b := named(t, "claude")
	t.Setenv("ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-haiku-4-5") // Its window is smaller than the others'.
	withKey, err := b.harness.Models(t.Context())
	check(t, err)
	b.subscribe()
	subscribed, err := b.harness.Models(t.Context())
	check(t, err)
	if n := len(b.model.Requests()); n > 0 {
		t.Errorf("listing sent %d prompts", n)
	}

	row := func(models []harness.Model, id string) harness.Model {
		return models[slices.IndexFunc(models, func(m harness.Model) bool { return m.ID == id })]
	}
	for _, id := range []string{"opus", "sonnet"} {
		if got, want := row(subscribed, id).Price, row(withKey, id).Price; got == nil || *got != *want {
			t.Errorf("%s costs %v, and with a key %v", id, got, want)
		}
	}
	for _, id := range []string{"opus", "haiku"} {
		b.run("say Hello.", harness.Request{Model: id}, nil)
		window := row(subscribed, id).ContextWindow
		if !bytes.Contains(bytes.Join(b.stdout, nil), fmt.Appendf(nil, `"contextWindow":%d,`, window)) {
			t.Errorf("%s has no window of %d", id, window)
		}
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
			b := named(t, c.cli)
			b.subscribe()
			if c.variable != "" {
				t.Setenv(c.variable, "dummy")
			} else {
				write(t, b.home+"/.claude/settings.json", c.settings)
			}
			b.run("say Hello.", harness.Request{}, nil).answered(t, "Hello.")
			if warning := b.harness.Warning(); b.usedSubscription() != (warning == "") {
				t.Errorf("it sent the key %s, and the warning is %q", b.lastRequest().Key, warning)
			}
		})
	}
}

func TestClaudeTellsOfAKeyInAProjectsSettings(t *testing.T) {
	b := named(t, "claude")
	b.subscribe()
	for _, settings := range []string{`{}`, `{"env": {"ANTHROPIC_API_KEY": "dummy"}}`, `{"apiKeyHelper": "echo dummy"}`} {
		write(t, b.dir+"/.claude/settings.json", settings)
		events := b.run("say Hello.", harness.Request{}, nil)
		events.answered(t, "Hello.")
		told := strings.Contains(events.String(), "instead of using its subscription")
		if told == b.usedSubscription() || told == (settings == "{}") {
			t.Errorf("with %s it sent the key %s; we told of a key: %v", settings, b.lastRequest().Key, told)
		}
	}
}
