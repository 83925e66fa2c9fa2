// Package claude drives claude in print mode with streamed input, which takes messages and model changes during a turn.
package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fleetkit/lib/confine"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

type adapter struct{}

var (
	_ harness.Stateful    = adapter{}
	_ harness.Portable    = adapter{}
	_ harness.Metered     = adapter{}
	_ harness.Heir        = adapter{}
	_ harness.Interactive = adapter{}
)

// New returns the harness.
func New() *harness.Harness {
	return &harness.Harness{
		Name: "claude", Command: "claude", Verified: "2.1.358", Adapter: adapter{},
		Traits: harness.Traits{Resumes: true, CountsTokens: true, CountsUSD: true, TaggedIDs: true},
		Login: harness.Login{
			Variable: "CLAUDE_CONFIG_DIR", Home: ".claude",
			// The tokens may be in a keychain, but the profile beside the directory tells of them.
			TokenFile: ".credentials.json", Profiles: []string{".claude.json", "../.claude.json"}, Subscription: wire.Lazy(`"oauthAccount"`),
			Keys: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, Tokens: []string{"CLAUDE_CODE_OAUTH_TOKEN"},
			Settings: "settings.json", Nested: []string{"CLAUDECODE"},
		},
	}
}

const streamFlags = "-p --input-format stream-json --output-format stream-json --verbose"

// wakingTools go on after the model has answered, and wake it later. A headless claude is gone by then.
const wakingTools = "Monitor,Workflow,ScheduleWakeup,CronCreate"

func (adapter) Begin(req harness.Request) (harness.Launch, error) {
	args := slices.Concat(strings.Fields(streamFlags+" --replay-user-messages --include-partial-messages"), commonArgs(req),
		harness.When(req.Permissions != model.ReadOnly && req.Permissions != model.Bypass, "--permission-prompts none"),
		harness.Option("--disallowedTools", wakingTools),
		harness.When(req.Isolated, "--safe-mode --setting-sources user"))
	if req.MaxUSD > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(req.MaxUSD, 'f', -1, 64))
	}

	// The model would end its reply to wait for what runs in the background, and so end the turn.
	env := slices.Concat(commonEnv(req), timeouts(),
		[]string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT=1"})
	return harness.Launch{Args: args, Env: env, Decoder: newTurn(req)}, nil
}

// timeouts raises the limits at which a command in the foreground is killed. The usual one is two minutes.
func timeouts() []string {
	usual := (10 * time.Minute).Milliseconds()
	if longest, _ := strconv.ParseInt(os.Getenv("BASH_MAX_TIMEOUT_MS"), 10, 64); longest > 0 {
		usual = min(usual, longest) // claude would raise the user's longest to match.
	}
	return slices.Concat(
		harness.UnlessSet("BASH_DEFAULT_TIMEOUT_MS", fmt.Sprint(usual)),
		harness.UnlessSet("BASH_MAX_TIMEOUT_MS", fmt.Sprint((24*time.Hour).Milliseconds())))
}

// commonArgs returns the arguments that are the same headless and in a terminal.
func commonArgs(req harness.Request) []string {
	permissions := "--permission-mode acceptEdits --allowedTools Bash,Read,WebFetch,WebSearch"
	switch req.Permissions {
	case model.ReadOnly:
		permissions = "--permission-mode dontAsk --tools Read,Grep,Glob"
	case model.Bypass:
		permissions = "--dangerously-skip-permissions"
	}
	return slices.Concat(strings.Fields(permissions),
		harness.Option("--disallowedTools", "EnterWorktree,Agent(isolation:worktree)"), // Work in another worktree would not be in the diff.
		harness.Option("--model", req.Model), harness.Option("--effort", req.Effort), harness.Option("--resume", req.Session),
		harness.When(req.Permissions == model.ReadOnly || req.Isolated, "--strict-mcp-config"))
}

// commonEnv returns the variables that are the same headless and in a terminal.
func commonEnv(req harness.Request) []string {
	env := []string{"CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK=1"} // or an alias moves to an older model on a 404

	// Its memory is kept under the workspace's path, where it would outlive the run and reach the next task of that id.
	env = append(env, harness.UnlessSet("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")...)
	if req.Effort != "" {
		env = append(env, "CLAUDE_CODE_EFFORT_LEVEL=") // which would beat the flag
	}
	if req.Policy.Confined() {
		env = append(env, "CLAUDE_CODE_TMPDIR="+req.Policy.Temp())
	}
	return env
}

// State takes in the settings of claude if it has a login file. It saves a refreshed token by
// renaming a new file from beside them, and if it cannot, the user is logged out.
func (adapter) State(h *harness.Harness) []confine.Grant {
	dir := h.ConfigDir()
	var login []confine.Grant
	loginDir := cmp.Or(os.Getenv("CLAUDE_SECURESTORAGE_CONFIG_DIR"), dir)
	if _, err := os.Stat(filepath.Join(loginDir, ".credentials.json")); err == nil {
		login = confine.Under(loginDir, confine.Existing, ".")
	}
	return slices.Concat(login,
		confine.Under(dir, confine.Dir, "projects", "sessions", "session-env", "shell-snapshots", "file-history", "plans", "tasks"),
		confine.Under(dir, confine.Existing, "history.jsonl"),
		confine.Under(dir, confine.Locks, "."))
}

func (adapter) Transcript(session string) (folder, pattern string) {
	return "projects", "*/" + session + ".jsonl"
}
