// Package omp drives omp over the RPC that it shares with pi.
package omp

import (
	_ "embed"
	"path/filepath"
	"slices"

	"fleetkit/lib/confine"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/pi"
	"fleetkit/lib/model"
)

//go:embed retries.js
var retriesExtension string

//go:embed read_only.js
var readOnlyExtension string

// foregroundSettings keeps commands in the foreground. A message would otherwise move a running one
// to the background, where no watchdog sees it and the turn may end before it does.
const foregroundSettings = `{"async": {"enabled": false}, "bash": {"autoBackground": {"enabled": false}}}`

type adapter struct{}

var (
	_ harness.Stateful    = adapter{}
	_ harness.Portable    = adapter{}
	_ harness.Metered     = adapter{}
	_ harness.Interactive = adapter{}
)

// New returns the harness.
func New() *harness.Harness {
	return &harness.Harness{
		Name: "omp", Command: "omp", Verified: "18.2.3", Adapter: adapter{},
		Traits: harness.Traits{Resumes: true, CountsTokens: true, CountsUSD: true, NeedsPrice: true, HasTodo: true, LooseIDs: true, UnlistedProviders: true},
		Login:  harness.Login{Variable: "PI_CODING_AGENT_DIR", Home: ".omp/agent"},
	}
}

func (adapter) Begin(req harness.Request) (harness.Launch, error) {
	extension := filepath.Join(req.Scratch, "omp-retries.js")
	l := harness.Launch{Files: map[string]string{extension: retriesExtension}}
	l.Args = slices.Concat([]string{"--mode", "rpc", "--no-title", "--extension", extension},
		harness.Option("--model", req.Model), harness.Option("--thinking", req.Effort), commonArgs(req, l.Files),
		harness.When(req.Isolated, "--no-extensions --no-skills --no-rules"))
	l.Dir, req.Prompt = harness.StartElsewhere(req)
	l.Decoder = turn{pi.NewTurn(req, true)}
	return l, nil
}

// commonArgs returns the arguments that are the same headless and in a terminal, and adds the files that they name.
func commonArgs(req harness.Request, files map[string]string) []string {
	settings := filepath.Join(req.Scratch, "omp-settings.yml")
	files[settings] = foregroundSettings
	args := slices.Concat(harness.Option("--config", settings), harness.Option("--resume", req.Session))
	switch req.Permissions {
	case model.ReadOnly:
		extension := filepath.Join(req.Scratch, "omp-read-only.js")
		files[extension] = readOnlyExtension
		return append(args, "--tools", "read,grep,glob", "--no-lsp", "--extension", extension)
	case model.Bypass:
		return append(args, "--auto-approve")
	}
	return args
}

// State takes in the settings of omp, because the database with its login makes and deletes files beside them.
func (adapter) State(h *harness.Harness) []confine.Grant {
	grants := slices.Concat(
		confine.Under(h.ConfigDir(), confine.Dir, "."),
		confine.Under(confine.UserDir("", ".omp"), confine.Dir, "logs", "run"))
	for _, dir := range harness.XDGStateDirs() {
		grants = append(grants, confine.Grant{Access: confine.Existing, Path: filepath.Join(dir, "omp")})
	}
	return grants
}

func (adapter) Transcript(session string) (folder, pattern string) { return pi.Transcript(session) }

func (adapter) BeginInteractive(_ *harness.Harness, req harness.Request, _ bool) (harness.TerminalLaunch, error) {
	s := pi.TerminalLaunch(req, true)
	s.Env = append(s.Env, "FLEET_EXTENSION_FORK=1")
	s.Args = append(s.Args, commonArgs(req, s.Files)...)
	return s, nil
}
