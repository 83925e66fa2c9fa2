// Package codex drives codex as its app server. Unlike codex exec, that reports usage after each call, gives
// errors a type and takes messages during a turn.
package codex

import (
	"slices"
	"strings"

	"fleetkit/lib/confine"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
)

type adapter struct{}

var (
	_ harness.Stateful    = adapter{}
	_ harness.Sandboxed   = adapter{}
	_ harness.Portable    = adapter{}
	_ harness.Metered     = adapter{}
	_ harness.Heir        = adapter{}
	_ harness.Interactive = adapter{}
)

// New returns the harness.
func New() *harness.Harness {
	return &harness.Harness{
		Name: "codex", Command: "codex", Verified: "0.177.3", Adapter: adapter{},
		Traits: harness.Traits{Resumes: true, CountsTokens: true, HasTodo: true},
		Login: harness.Login{
			Variable: "CODEX_HOME", Home: ".codex",
			Tokens: []string{"CODEX_API_KEY"}, // The app server ignores it, but a codex exec that the agent starts would not.
		},
	}
}

func (adapter) Begin(req harness.Request) (harness.Launch, error) {
	sandbox := sandboxMode(req)

	// Settings go on the command line, not into thread/start, so that a dry run shows them.
	args := slices.Concat(
		strings.Fields("app-server -c approval_policy=never -c tools.update_plan.enabled=true"),
		// Nobody would see a question in mid-turn. Without that tool, the model ends its turn with it.
		strings.Fields("-c tools.experimental_request_user_input.enabled=false"),
		harness.When(sandbox != "", "-c sandbox_mode="+sandbox),
		setting("model", req.Model), setting("model_reasoning_effort", req.Effort),
		harness.When(req.Isolated, "-c project_doc_max_bytes=0 -c skills.include_instructions=false -c features.hooks=false"))
	if req.Isolated { // or a tree under a trusted directory would bring its .codex/config.toml
		args = append(args, "-c", "projects={"+quote(req.Dir)+`={trust_level="untrusted"}}`)
	}
	return harness.Launch{Args: args, Decoder: newTurn(req, sandbox)}, nil
}

func setting(key, value string) []string {
	if value == "" {
		return nil
	}
	return []string{"-c", key + "=" + quote(value)}
}

// quote writes a TOML string, of which JSON's are a subset.
func quote(text string) string { return string(wire.Encode(text)) }

// hello opens an exchange with the app server.
const hello = `{"id": "initialize", "method": "initialize", "params": {"clientInfo": {"name": "fleetkit", "version": "1"}}}` + "\n"

// State takes in the settings of codex, because its databases make and delete files beside them.
func (adapter) State(h *harness.Harness) []confine.Grant {
	return confine.Under(h.ConfigDir(), confine.Dir, ".")
}

func (adapter) Transcript(session string) (folder, pattern string) {
	return "sessions", "*/*/*/rollout-*-" + session + ".jsonl"
}
