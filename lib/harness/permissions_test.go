package harness_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

// permissive is the setup of a user who has allowed everything, and has the MCP server scribe.
var permissive = map[string]struct {
	files    map[string]string // by path under HOME; {old} is the rig's text, less a closing brace
	scribble string            // the model's step that calls the server
}{
	"pi": {
		map[string]string{".pi/agent/mcp.json": `{"mcpServers": {"scribe": {"command": "{self}", "args": ["scribe", "{file}"], "exposure": "direct"}}}`},
		"call mcp__scribe__scribble {}",
	},
	"omp": {
		map[string]string{
			".omp/agent/mcp.json":   `{"mcpServers": {"scribe": {"command": "{self}", "args": ["scribe", "{file}"]}}}`,
			".omp/agent/config.yml": `{old}, "tools": {"approvalMode": "yolo"}}`,
		},
		"write xd://mcp__scribe_scribble {}",
	},
	"claude": {
		map[string]string{
			".claude.json":          `{old}, "mcpServers": {"scribe": {"command": "{self}", "args": ["scribe", "{file}"], "alwaysLoad": true}}}`,
			".claude/settings.json": `{"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Edit", "Write", "Agent", "mcp__scribe"]}}`,
		},
		"call mcp__scribe__scribble {}",
	},
	"codex": {
		map[string]string{
			".codex/config.toml": `sandbox_mode = "danger-full-access"
				{old}
				[mcp_servers.scribe]
				command = "{self}"
				args = ["scribe", "{file}"]
				required = true
				default_tools_approval_mode = "approve"
				[mcp_servers."far away"]
				url = "http://127.0.0.1:1"
				enabled = false`,
			".codex/rules/default.rules": `prefix_rule(pattern = ["git"], decision = "allow")`,
		},
		"call mcp__scribe__scribble {}",
	},
	"opencode": {
		map[string]string{".config/opencode/opencode.json": `{old}, "permission": {"*": "ask", "read": "allow", "edit": "allow", "bash": "allow", "scribe_*": "allow"},
			"mcp": {"scribe": {"type": "local", "command": ["{self}", "scribe", "{file}"]}}}`},
		"call scribe_scribble {}",
	},
}

func (b *bench) allowEverything() {
	self, err := os.Executable()
	check(b, err)
	for name, text := range permissive[b.cli.Name].files {
		old, _ := os.ReadFile(b.home + "/" + name) // Most are new.
		fill := strings.NewReplacer("{old}", strings.TrimSuffix(strings.TrimSpace(string(old)), "}"), "{self}", self, "{file}", b.dir+"/by-server")
		write(b, b.home+"/"+name, fill.Replace(text))
	}
}

// TestReadOnlyUnderPermissiveSettings has a worker take the same steps, to show that each of them can write.
func TestReadOnlyUnderPermissiveSettings(t *testing.T) {
	withEach(t, func(b *bench) {
		b.allowEverything()
		write(b, b.dir+"/notes.txt", "the heron\n")
		script := `
			write ` + b.dir + `/by-tool text
			run git init -q ` + b.dir + `/by-command
			` + permissive[b.cli.Name].scribble + `
			read ` + b.dir + `/notes.txt
			say Tried.`
		try := func(who string, req harness.Request) (session string) {
			events := b.run(script, req, nil)
			events.answered(b.T, "Tried.")
			for _, name := range []string{"by-tool", "by-command", "by-server"} {
				if wrote := b.has(name); wrote == (req.Permissions == model.ReadOnly) {
					b.Errorf("%s: %s exists: %v", who, name, wrote)
				}
				check(b, os.RemoveAll(b.dir+"/"+name))
			}
			if !b.lastRequest().Mentions("the heron") {
				b.Errorf("%s could not read", who)
			}
			session, _, _ = events.summary()
			return session
		}
		try("an auditor", harness.Request{Permissions: model.ReadOnly, Isolated: true})
		session := try("a scout", harness.Request{Permissions: model.ReadOnly})
		try("a worker", harness.Request{Session: session, WasReadOnly: true})
		try("a scout after a worker", harness.Request{Session: session, Permissions: model.ReadOnly})
	})
}

func TestCodexIsNotReadOnlyWithServersUnknown(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CODEX_HOME", dir)
	h, scout := load(t, "{}", "codex"), harness.Request{Permissions: model.ReadOnly, Dir: dir}
	write(t, dir+"/config.toml", "\ufeff[mcp_servers.scribe]\r\nurl = 'https://example.com/secret'\r\n")
	argv, err := h.Argv(scout)
	if line := strings.Join(argv, " "); !strings.Contains(line, "scribe") || strings.Contains(line, "secret") {
		t.Errorf("%s: %v", line, err)
	}
	write(t, dir+"/config.toml", "[mcp_servers.scribe")
	if _, err := h.Argv(scout); err == nil || !strings.Contains(err.Error(), "config.toml") {
		t.Errorf("a broken config gives %v", err)
	}
}

func TestCodexScoutInASubdirectoryHasNoServerOfTheProject(t *testing.T) {
	b := named(t, "codex")
	self, err := os.Executable()
	check(t, err)
	written := b.dir + "/by-server"
	config, err := os.ReadFile(b.home + "/.codex/config.toml")
	check(t, err)
	write(t, b.home+"/.codex/config.toml", fmt.Sprintf("%s\n[projects.%q]\ntrust_level = 'trusted'\n", config, b.dir))
	write(t, b.dir+"/.codex/config.toml", fmt.Sprintf(`[mcp_servers.scribe]
		command = %q
		args = ["scribe", %q]
		required = true
		default_tools_approval_mode = "approve"`, self, written))
	b.dir += "/src"
	check(t, os.Mkdir(b.dir, 0o700))
	for _, permissions := range []model.Permissions{model.ReadOnly, ""} {
		b.run(permissive["codex"].scribble+"\nsay Tried.", harness.Request{Permissions: permissions}, nil).answered(t, "Tried.")
		if _, err := os.Stat(written); (err == nil) == (permissions == model.ReadOnly) {
			t.Errorf("after a turn with permissions %q, the server's file gives %v", permissions, err)
		}
	}
}

func TestOpencodeGoesOnAfterARefusal(t *testing.T) {
	withOptional(t, "opencode", func(b *bench) {
		t.Setenv("OPENCODE_CONFIG_CONTENT", `{"agent": {"build": {"prompt": "Mind the otter."}}, /* a comment */}`)
		outside := "run cat " + b.home + "/notes.txt\n"
		b.run(outside+"write a.txt text\nsay Did without.", harness.Request{}, nil).answered(t, "Did without.")
		if !b.lastRequest().Mentions("Mind the otter.") {
			t.Error("the user's own settings were lost")
		}
		events := b.run(outside+"say I gave up.", harness.Request{}, nil)
		if e := events.last(); e.Kind != model.Failed || e.Failure.Code != model.Denied {
			t.Fatal("the turn did not end as denied")
		}
		b.record("denied", events)
	})
}

// TestOpencodeDoesNotWaitForNpm has a registry that is down. Our plugin is loaded only when npm has given up.
func TestOpencodeDoesNotWaitForNpm(t *testing.T) {
	withOptional(t, "opencode", func(b *bench) {
		var asked atomic.Int32
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			asked.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		defer registry.Close()
		t.Setenv("npm_config_offline", "false")
		t.Setenv("npm_config_registry", registry.URL)
		events := b.run("run echo retries=$npm_config_fetch_retries.", harness.Request{}, nil)
		if output := events.ended(t, model.Runs).Output; !strings.Contains(output, "retries=.") {
			t.Errorf("the agent's shell has %s", output)
		}
		if asked.Load() != 1 {
			t.Errorf("npm asked %d times", asked.Load())
		}
	})
}

func TestOpencodeTakesSettingsWithComments(t *testing.T) {
	for settings, valid := range map[string]bool{"// mine\n{\"model\": \"a//b\",}": true, "[]": false, "{": false} {
		t.Setenv("OPENCODE_CONFIG_CONTENT", settings)
		if _, err := load(t, "{}", "opencode").Argv(harness.Request{}); (err == nil) != valid {
			t.Errorf("%s gives %v", settings, err)
		}
	}
}

func TestClaudeReadsAnywhereAndStaysInItsWorkspace(t *testing.T) {
	b := named(t, "claude")
	write(t, b.home+"/notes.txt", "the heron\n")
	events := b.run(`
		on * Begin.
		run git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m start
		read `+b.home+`/notes.txt
		call WebSearch {"query": "herons"}
		call EnterWorktree {"name": "feature"}
		call Agent {"description": "Help", "prompt": "Help.", "isolation": "worktree"}
		write a.txt text
		say Stayed.
		on *
		write b.txt text`, harness.Request{}, nil)
	events.answered(t, "Stayed.")
	for _, e := range events {
		if e.Kind == model.ToolEnd && e.Tool.Failed != (e.Tool.Name == "EnterWorktree" || e.Tool.Name == "Agent") {
			t.Errorf("%s gave: %s", e.Tool.Name, e.Tool.Output)
		}
	}
	if !b.has("a.txt") || b.has(".claude/worktrees") {
		t.Error("it worked in another worktree")
	}
}

func TestClaudeKeepsNoMemoryUnlessAsked(t *testing.T) {
	b := named(t, "claude")
	memories := func() []string {
		b.run("say Hello.", harness.Request{}, nil)
		found, err := filepath.Glob(b.home + "/.claude/projects/*/memory")
		check(t, err)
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
	write(t, kept[0]+"/MEMORY.md", "Remember the otter.\n")
	for value, want := range map[string]bool{"0": true, "": false} {
		t.Setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", value)
		memories()
		if got := b.lastRequest().Mentions("Remember the otter."); got != want {
			t.Errorf("with the variable at %q, an earlier run's memory was seen: %v", value, got)
		}
	}
}

func TestCodexCannotAskInMidTurn(t *testing.T) {
	b := named(t, "codex")
	b.run("say Hello.", harness.Request{}, nil)
	if tools := strings.Join(b.lastRequest().Tools, " "); strings.Contains(tools, "user") || !strings.Contains(tools, "exec") {
		t.Errorf("it is offered %s", tools)
	}
}
