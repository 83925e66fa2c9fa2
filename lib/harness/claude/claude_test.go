package claude_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestClaudeKeepsTheUsersLongestTimeout(t *testing.T) {
	b := harnesstest.Named(t, "claude")
	t.Setenv("BASH_MAX_TIMEOUT_MS", "3000")
	events := b.Run(`call Bash {"command": "sleep 20; echo late >late.txt", "timeout": 500000}`+"\nsay Ran.", harness.Request{}, nil)
	events.Answered(t, "Ran.")
	if b.Has("late.txt") {
		t.Error("a command outlived the user's limit")
	}
}

// TestClaudeCatalogOnASubscription compares prices with those listed for a key, and windows with those that a turn reports.
func TestClaudeCatalogOnASubscription(t *testing.T) {
	b := harnesstest.Named(t, "claude")
	t.Setenv("ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-haiku-4-5") // Its window is smaller than the others'.
	withKey, err := b.Harness.Models(t.Context())
	harnesstest.Check(t, err)
	b.Subscribe()
	subscribed, err := b.Harness.Models(t.Context())
	harnesstest.Check(t, err)
	if n := len(b.Model.Requests()); n > 0 {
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
		b.Run("say Hello.", harness.Request{Model: id}, nil)
		window := row(subscribed, id).ContextWindow
		if !bytes.Contains(bytes.Join(b.Stdout, nil), fmt.Appendf(nil, `"contextWindow":%d,`, window)) {
			t.Errorf("%s has no window of %d", id, window)
		}
	}
}

func TestClaudeTellsOfAKeyInAProjectsSettings(t *testing.T) {
	b := harnesstest.Named(t, "claude")
	b.Subscribe()
	for _, settings := range []string{`{}`, `{"env": {"ANTHROPIC_API_KEY": "dummy"}}`, `{"apiKeyHelper": "echo dummy"}`} {
		harnesstest.Write(t, b.Dir+"/.claude/settings.json", settings)
		events := b.Run("say Hello.", harness.Request{}, nil)
		events.Answered(t, "Hello.")
		told := strings.Contains(events.String(), "instead of using its subscription")
		if told == b.UsedSubscription() || told == (settings == "{}") {
			t.Errorf("with %s it sent the key %s; we told of a key: %v", settings, b.LastRequest().Key, told)
		}
	}
}

func TestClaudeDeniedIsNotFinished(t *testing.T) {
	b := harnesstest.Named(t, "claude")
	harnesstest.Write(t, b.Home+"/.claude/settings.json", `{"permissions": {"ask": ["Write", "Edit"]}}`)
	events := b.Run("write a.txt text\nsay I gave up.", harness.Request{}, nil)
	if e := events.Last(); e.Kind != model.Failed || e.Failure.Code != model.Denied {
		t.Fatal("the turn did not end as denied")
	}
	b.Record("denied", events)
}

func TestClaudeAliasIsNotDowngraded(t *testing.T) {
	b := harnesstest.Named(t, "claude")
	events := b.Run("on "+b.CLI.Small+"\nfail not-found\non *\nsay Older.", harness.Request{Model: "sonnet"}, nil)
	if events.Last().Kind != model.Failed || b.LastRequest().Model != b.CLI.Small {
		t.Errorf("it went on to %s", b.LastRequest().Model)
	}
}

func TestClaudeReadsAnywhereAndStaysInItsWorkspace(t *testing.T) {
	b := harnesstest.Named(t, "claude")
	harnesstest.Write(t, b.Home+"/notes.txt", "the heron\n")
	events := b.Run(`
		on * Begin.
		run git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m start
		read `+b.Home+`/notes.txt
		call WebSearch {"query": "herons"}
		call EnterWorktree {"name": "feature"}
		call Agent {"description": "Help", "prompt": "Help.", "isolation": "worktree"}
		write a.txt text
		say Stayed.
		on *
		write b.txt text`, harness.Request{}, nil)
	events.Answered(t, "Stayed.")
	for _, e := range events {
		if e.Kind == model.ToolEnd && e.Tool.Failed != (e.Tool.Name == "EnterWorktree" || e.Tool.Name == "Agent") {
			t.Errorf("%s gave: %s", e.Tool.Name, e.Tool.Output)
		}
	}
	if !b.Has("a.txt") || b.Has(".claude/worktrees") {
		t.Error("it worked in another worktree")
	}
}

func TestClaudeKeepsNoMemoryUnlessAsked(t *testing.T) {
	b := harnesstest.Named(t, "claude")
	memories := func() []string {
		b.Run("say Hello.", harness.Request{}, nil)
		found, err := filepath.Glob(b.Home + "/.claude/projects/*/memory")
		harnesstest.Check(t, err)
		return found
	}
	if left := memories(); len(left) > 0 {
		t.Fatalf("it left %s", left)
	}

	t.Setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "0")
	kept := memories()
	if len(kept) != 1 {
		t.Fatalf("when asked, it kept %s", kept)
	}
	harnesstest.Write(t, kept[0]+"/MEMORY.md", "Remember the otter.\n")
	for value, want := range map[string]bool{"0": true, "": false} {
		t.Setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", value)
		memories()
		if got := b.LastRequest().Mentions("Remember the otter."); got != want {
			t.Errorf("with the variable at %q, an earlier run's memory was seen: %v", value, got)
		}
	}
}
