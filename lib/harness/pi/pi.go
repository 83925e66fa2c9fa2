// Package pi drives pi over its RPC mode, which takes messages and model changes during a turn.
// What it exports besides New is for omp, which is a fork of pi.
package pi

import (
	"slices"

	"fleetkit/lib/confine"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

type adapter struct{}

var (
	_ harness.Stateful    = adapter{}
	_ harness.Portable    = adapter{}
	_ harness.Interactive = adapter{}
)

// New returns the harness.
func New() *harness.Harness {
	return &harness.Harness{
		Name: "pi", Command: "pi", Verified: "1.10.0", Adapter: adapter{},
		Traits: harness.Traits{Resumes: true, CountsTokens: true, CountsUSD: true, NeedsPrice: true, LooseIDs: true},
		Login:  harness.Login{Variable: "PI_CODING_AGENT_DIR", Home: ".pi/agent"},
	}
}

// NewSigned returns pi under the name of its signed build, which we have never run.
func NewSigned() *harness.Harness {
	h := New()
	h.Name = "pi-signed"
	h.Command = h.Name
	h.Verified = ""
	h.Untried = true
	return h
}

func (adapter) Begin(req harness.Request) (harness.Launch, error) {
	// --session refuses an unknown id, where --session-id would start afresh in silence.
	args := slices.Concat([]string{"--mode", "rpc"},
		harness.Option("--model", req.Model), harness.Option("--thinking", req.Effort), harness.Option("--session", req.Session),
		tools(req),
		harness.When(req.Isolated, "--no-extensions --no-skills --no-prompt-templates --no-context-files --no-mcp --no-approve"))
	return harness.Launch{Args: args, Decoder: NewTurn(req, false)}, nil
}

func tools(req harness.Request) []string {
	if req.Permissions == model.ReadOnly {
		return []string{"--tools", "read,grep,find,ls"}
	}
	return harness.When(req.WasReadOnly, "--tools +bash,+edit,+write") // a session remembers its tools
}

func (adapter) State(h *harness.Harness) []confine.Grant {
	dir := h.ConfigDir()
	return slices.Concat(
		confine.Under(dir, confine.Dir, "sessions"),
		confine.Under(confine.UserDir("PI_CODING_AGENT_SESSION_DIR", ""), confine.Dir, "."),
		confine.Under(dir, confine.Existing, "auth.json", "mcp-auth.json", "models-store.json", "mcp.log"),
		confine.Under(dir, confine.Locks, "."))
}

func (adapter) Transcript(session string) (folder, pattern string) {
	return Transcript(session)
}

// Transcript is where pi and its fork keep a session.
func Transcript(session string) (folder, pattern string) {
	return "sessions", "*/*_" + session + ".jsonl"
}
