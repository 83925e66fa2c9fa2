package codex_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestCodexTellsOfReasoning(t *testing.T) {
	b := harnesstest.Named(t, "codex")
	reasoned := false
	b.Run("think", harness.Request{}, func(c harness.Conversation, e model.Event) {
		if e.Reasoning {
			reasoned = true
			c.Close()
		}
	})
	if !reasoned {
		t.Error("no event said that the model was reasoning")
	}
}

func TestCodexBlamesTheOldModelForAFailedResume(t *testing.T) {
	b := harnesstest.Named(t, "codex")
	before, err := os.ReadFile(b.Home + "/.codex/config.toml")
	harnesstest.Check(t, err)
	session, _, _ := b.Run("say One.", harness.Request{Model: "gpt-5.5"}, nil).Summary()
	events := b.Run("on gpt-5.5\nfail quota\non *\nsay Two.", harness.Request{Session: session}, nil)
	if e := events.Last(); e.Kind != model.Failed || e.Failure.Code != model.ResumeFailed {
		t.Error("the turn did not end as a failure to resume")
	}
	if after, _ := os.ReadFile(b.Home + "/.codex/config.toml"); string(after) != string(before) {
		t.Errorf("the user's config became:\n%s", after)
	}
}

func TestCodexIsNotReadOnlyWithServersUnknown(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CODEX_HOME", dir)
	h, scout := harnesstest.Load(t, "{}", "codex"), harness.Request{Permissions: model.ReadOnly, Dir: dir}
	harnesstest.Write(t, dir+"/config.toml", "\ufeff[mcp_servers.scribe]\r\nurl = 'https://example.com/secret'\r\n")
	argv, err := h.Argv(scout)
	if line := strings.Join(argv, " "); !strings.Contains(line, "scribe") || strings.Contains(line, "secret") {
		t.Errorf("%s: %v", line, err)
	}
	harnesstest.Write(t, dir+"/config.toml", "[mcp_servers.scribe")
	if _, err := h.Argv(scout); err == nil || !strings.Contains(err.Error(), "config.toml") {
		t.Errorf("a broken config gives %v", err)
	}
}

func TestCodexScoutInASubdirectoryHasNoServerOfTheProject(t *testing.T) {
	b := harnesstest.Named(t, "codex")
	self, err := os.Executable()
	harnesstest.Check(t, err)
	written := b.Dir + "/by-server"
	config, err := os.ReadFile(b.Home + "/.codex/config.toml")
	harnesstest.Check(t, err)
	harnesstest.Write(t, b.Home+"/.codex/config.toml", fmt.Sprintf("%s\n[projects.%q]\ntrust_level = 'trusted'\n", config, b.Dir))
	harnesstest.Write(t, b.Dir+"/.codex/config.toml", fmt.Sprintf(`[mcp_servers.scribe]
		command = %q
		args = ["scribe", %q]
		required = true
		default_tools_approval_mode = "approve"`, self, written))
	b.Dir += "/src"
	harnesstest.Check(t, os.Mkdir(b.Dir, 0o700))
	for _, permissions := range []model.Permissions{model.ReadOnly, ""} {
		b.Run("call mcp__scribe__scribble {}\nsay Tried.", harness.Request{Permissions: permissions}, nil).Answered(t, "Tried.")
		if _, err := os.Stat(written); (err == nil) == (permissions == model.ReadOnly) {
			t.Errorf("after a turn with permissions %q, the server's file gives %v", permissions, err)
		}
	}
}

func TestCodexCannotAskInMidTurn(t *testing.T) {
	b := harnesstest.Named(t, "codex")
	b.Run("say Hello.", harness.Request{}, nil)
	if tools := strings.Join(b.LastRequest().Tools, " "); strings.Contains(tools, "user") || !strings.Contains(tools, "exec") {
		t.Errorf("it is offered %s", tools)
	}
}
