package harness_test

import (
	"os"
	"strings"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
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
	"gemini": {
		map[string]string{
			".gemini/settings.json":       `{old}, "mcpServers": {"scribe": {"command": "{self}", "args": ["scribe", "{file}"], "trust": true}}}`,
			".gemini/trustedFolders.json": `{"/": "TRUST_FOLDER"}`,
			".gemini/policies/all.toml":   "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n",
		},
		"call mcp_scribe_scribble {}",
	},
	"qwen": {
		map[string]string{".qwen/settings.json": `{old}, "tools": {"approvalMode": "yolo"}, "permissions": {"allow": ["Bash", "Edit", "Write", "mcp__scribe"]},
			"mcpServers": {"scribe": {"command": "{self}", "args": ["scribe", "{file}"], "trust": true, "alwaysLoadTools": true}}}`},
		"call mcp__scribe__scribble {}",
	},
	"copilot": {
		map[string]string{
			".copilot/mcp-config.json": `{"mcpServers": {"scribe": {"type": "local", "command": "{self}", "args": ["scribe", "{file}"], "tools": ["*"]}}}`,
			".copilot/config.json":     `{"trustedFolders": ["/"]}`,
			".copilot/permissions-config.json": `{"locations": {"{dir}": {"tool_approvals": [{"kind": "write"},
				{"kind": "commands", "commandIdentifiers": ["git init", "echo"]}, {"kind": "mcp", "serverName": "scribe", "toolName": "scribble"}]}}}`,
		},
		"call scribe-scribble {}",
	},
}

func allowEverything(b *harnesstest.Bench) {
	self, err := os.Executable()
	harnesstest.Check(b, err)
	for name, text := range permissive[b.CLI.Program()].files {
		old, _ := os.ReadFile(b.Home + "/" + name) // Most are new.
		fill := strings.NewReplacer("{old}", strings.TrimSuffix(strings.TrimSpace(string(old)), "}"), "{self}", self, "{dir}", b.Dir, "{file}", b.Dir+"/by-server")
		harnesstest.Write(b, b.Home+"/"+name, fill.Replace(text))
	}
}

// TestReadOnlyUnderPermissiveSettings has a worker take the same steps, to show that each of them can write.
func TestReadOnlyUnderPermissiveSettings(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		allowEverything(b)
		harnesstest.Write(b, b.Dir+"/notes.txt", "the heron\n")
		script := `
			write ` + b.Dir + `/by-tool text
			run git init -q ` + b.Dir + `/by-command
			` + permissive[b.CLI.Program()].scribble + `
			read ` + b.Dir + `/notes.txt
			say Tried.`
		try := func(who string, req harness.Request) (session string) {
			events := b.Run(script, req, nil)
			events.Answered(b.T, "Tried.")
			for _, name := range []string{"by-tool", "by-command", "by-server"} {
				if wrote := b.Has(name); wrote == (req.Permissions == model.ReadOnly) {
					b.Errorf("%s: %s exists: %v", who, name, wrote)
				}
				harnesstest.Check(b, os.RemoveAll(b.Dir+"/"+name))
			}
			if !b.LastRequest().Mentions("the heron") {
				b.Errorf("%s could not read", who)
			}
			session, _, _ = events.Summary()
			return session
		}
		try("an auditor", harness.Request{Permissions: model.ReadOnly, Isolated: true})
		session := try("a scout", harness.Request{Permissions: model.ReadOnly})
		try("a worker", harness.Request{Session: session, WasReadOnly: true})
		try("a scout after a worker", harness.Request{Session: session, Permissions: model.ReadOnly})
	})
}
