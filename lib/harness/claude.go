package harness

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"fleetkit/lib/model"
)

// claude runs in print mode with streamed input, which takes messages and model changes during a turn.
type claude struct{}

func newClaude() *Harness {
	return &Harness{
		Name: "claude", Command: "claude", Verified: "2.1.358", adapter: claude{},
		Traits: Traits{Resumes: true, CountsTokens: true, CountsUSD: true, TaggedIDs: true},
		login: login{
			variable: "CLAUDE_CONFIG_DIR", home: ".claude",
			// The tokens may be in a keychain, but the profile beside the directory tells of them.
			tokenFile: ".credentials.json", profiles: []string{".claude.json", "../.claude.json"}, subscription: lazy(`"oauthAccount"`),
			keys: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, tokens: []string{"CLAUDE_CODE_OAUTH_TOKEN"},
			settings: "settings.json", nested: []string{"CLAUDECODE"},
		},
	}
}

const claudeStream = "-p --input-format stream-json --output-format stream-json --verbose"

// claudeWakingTools go on after the model has answered, and wake it later. A headless claude is gone by then.
const claudeWakingTools = "Monitor,Workflow,ScheduleWakeup,CronCreate"

func (claude) begin(req Request) (launch, error) {
	args := slices.Concat(strings.Fields(claudeStream+" --replay-user-messages --include-partial-messages"), claudeArgs(req),
		when(req.Permissions != model.ReadOnly && req.Permissions != model.Bypass, "--permission-prompts none"),
		option("--disallowedTools", claudeWakingTools),
		when(req.Isolated, "--safe-mode --setting-sources user"))
	if req.MaxUSD > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(req.MaxUSD, 'f', -1, 64))
	}

	// The model would end its reply to wait for what runs in the background, and so end the turn.
	env := slices.Concat(claudeEnv(req), claudeTimeouts(),
		[]string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT=1"})
	return launch{args: args, env: env, decoder: newClaudeTurn(req)}, nil
}

// claudeTimeouts raises the limits at which a command in the foreground is killed. The usual one is two minutes.
func claudeTimeouts() []string {
	usual := (10 * time.Minute).Milliseconds()
	if longest, _ := strconv.ParseInt(os.Getenv("BASH_MAX_TIMEOUT_MS"), 10, 64); longest > 0 {
		usual = min(usual, longest) // claude would raise the user's longest to match.
	}
	return slices.Concat(
		unlessSet("BASH_DEFAULT_TIMEOUT_MS", fmt.Sprint(usual)),
		unlessSet("BASH_MAX_TIMEOUT_MS", fmt.Sprint((24*time.Hour).Milliseconds())))
}

// claudeArgs returns the arguments that are the same headless and in a terminal.
func claudeArgs(req Request) []string {
	permissions := "--permission-mode acceptEdits --allowedTools Bash,Read,WebFetch,WebSearch"
	switch req.Permissions {
	case model.ReadOnly:
		permissions = "--permission-mode dontAsk --tools Read,Grep,Glob"
	case model.Bypass:
		permissions = "--dangerously-skip-permissions"
	}
	return slices.Concat(strings.Fields(permissions),
		option("--disallowedTools", "EnterWorktree,Agent(isolation:worktree)"), // Work in another worktree would not be in the diff.
		option("--model", req.Model), option("--effort", req.Effort), option("--resume", req.Session),
		when(req.Permissions == model.ReadOnly || req.Isolated, "--strict-mcp-config"))
}

// claudeEnv returns the variables that are the same headless and in a terminal.
func claudeEnv(req Request) []string {
	env := []string{"CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK=1"} // or an alias moves to an older model on a 404

	// Its memory is kept under the workspace's path, where it would outlive the run and reach the next task of that id.
	env = append(env, unlessSet("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")...)
	if req.Effort != "" {
		env = append(env, "CLAUDE_CODE_EFFORT_LEVEL=") // which would beat the flag
	}
	if req.Policy.Confined() {
		env = append(env, "CLAUDE_CODE_TMPDIR="+req.Policy.Temp())
	}
	return env
}
