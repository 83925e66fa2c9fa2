package harness_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
	"fleetkit/tests/rig"
)

// TestProviderFailures checks that the first sign of each failure, be it a retry or the end
// of the turn, says enough to be classified, and comes without a long series of requests.
func TestProviderFailures(t *testing.T) {
	for _, c := range []struct {
		name, script string
		want         []task.Class
	}{
		{"auth", "fail auth", []task.Class{"auth"}},
		{"quota", "fail quota", []task.Class{"quota", "billing"}},
		{"rate-limit", "header Retry-After: 3600\nfail rate-limit", []task.Class{"rate-limit", "quota"}},
		{"not-found", "fail not-found", []task.Class{"model-not-found"}},
		{"overflow", "fail overflow", []task.Class{"context-overflow"}},
		{"overloaded", "fail overloaded", []task.Class{"transient"}},
		{"server", "fail server", []task.Class{"transient"}},
		{"cut", "cut Half a", []task.Class{"transient"}},
		{"refused", "", []task.Class{"transient"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			withEach(t, func(b *bench) {
				if c.script == "" {
					b.model.Close()
				}
				var first model.Event
				events := b.run(c.script, harness.Request{}, func(turn harness.Conversation, e model.Event) {
					if e.Failure == nil || first.Failure != nil {
						return
					}
					first = e
					if len(b.model.Requests()) > 0 {
						b.Logf("reported %.1f s after the first request", float64(time.Now().UnixMilli())/1000-b.model.Requests()[0].Time)
					}
					if e.Kind == model.Retry {
						turn.Close()
					}
				})
				if first.Failure == nil || events.last().Kind != model.Failed {
					b.Fatal("the turn did not fail")
				}
				class := health.Classify(*first.Failure)
				if class == task.Unknown && first.Kind == model.Retry && b.cli.Name == "opencode" {
					class = task.Transient // its log has no status, and the supervisor takes a retry at its word
				}
				if !slices.Contains(c.want, class) {
					b.Errorf("%+v is classed as %s", *first.Failure, class)
				}
				if n := len(b.model.Requests()); n > 6 {
					b.Errorf("it took %d requests", n)
				}
				if first.Kind == model.Failed && (c.name == "auth" || c.name == "quota" || c.name == "overflow") {
					b.record(c.name, events)
				}
			})
		})
	}
}

func named(t *testing.T, name string) *bench {
	cli, err := rig.Get(name)
	check(t, err)
	return newBench(t, cli)
}

func TestClaudeDeniedIsNotFinished(t *testing.T) {
	b := named(t, "claude")
	write(t, b.home+"/.claude/settings.json", `{"permissions": {"ask": ["Write", "Edit"]}}`)
	events := b.run("write a.txt text\nsay I gave up.", harness.Request{}, nil)
	if e := events.last(); e.Kind != model.Failed || e.Failure.Code != model.Denied {
		t.Fatal("the turn did not end as denied")
	}
	b.record("denied", events)
}

func TestClaudeAliasIsNotDowngraded(t *testing.T) {
	b := named(t, "claude")
	events := b.run("on "+b.cli.Small+"\nfail not-found\non *\nsay Older.", harness.Request{Model: "sonnet"}, nil)
	if events.last().Kind != model.Failed || b.lastRequest().Model != b.cli.Small {
		t.Errorf("it went on to %s", b.lastRequest().Model)
	}
}

func TestCodexBlamesTheOldModelForAFailedResume(t *testing.T) {
	b := named(t, "codex")
	before, err := os.ReadFile(b.home + "/.codex/config.toml")
	check(t, err)
	session, _, _ := b.run("say One.", harness.Request{Model: "gpt-5.5"}, nil).summary()
	events := b.run("on gpt-5.5\nfail quota\non *\nsay Two.", harness.Request{Session: session}, nil)
	if e := events.last(); e.Kind != model.Failed || e.Failure.Code != model.ResumeFailed {
		t.Error("the turn did not end as a failure to resume")
	}
	if after, _ := os.ReadFile(b.home + "/.codex/config.toml"); string(after) != string(before) {
		t.Errorf("the user's config became:\n%s", after)
	}
}
