package harness

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"fleetkit/lib/confine"
	"fleetkit/lib/model"
)

// stateful is an adapter that knows where its CLI must write to keep its sessions and its login.
// Its settings and hooks are left out, as far as its layout allows.
type stateful interface {
	state(h *Harness) []confine.Grant
}

// Confinable reports whether we know what the harness must write to. Any other needs "writable" for that.
func (h *Harness) Confinable() bool {
	_, known := h.adapter.(stateful)
	return known
}

// applyPolicy puts the harness under its run's policy. It may also write to the given files of ours.
func (h *Harness) applyPolicy(cmd *exec.Cmd, req Request, ours ...string) error {
	if err := h.limitWrites(cmd, req, ours); err != nil {
		return err
	}
	return req.Policy.AddPrefix(cmd, confine.Agent)
}

func (h *Harness) limitWrites(cmd *exec.Cmd, req Request, ours []string) error {
	// The sandbox of codex cannot be set up under Landlock, so it is told the same paths instead.
	if _, isCodex := h.adapter.(codex); isCodex && req.Permissions != model.Bypass {
		if err := req.Policy.MakeRoots(); err != nil {
			return err
		}
		return req.Policy.Label(cmd)
	}
	policy := req.Policy.With(confine.Under("/", confine.Existing, ours...)...)
	if adapter, ok := h.adapter.(stateful); ok {
		policy = policy.With(adapter.state(h)...)
	}
	return policy.Wrap(cmd)
}

func (pi) state(h *Harness) []confine.Grant {
	dir := h.configDir()
	return slices.Concat(
		confine.Under(dir, confine.Dir, "sessions"),
		confine.Under(confine.UserDir("PI_CODING_AGENT_SESSION_DIR", ""), confine.Dir, "."),
		confine.Under(dir, confine.Existing, "auth.json", "mcp-auth.json", "models-store.json", "mcp.log"),
		confine.Under(dir, confine.Locks, "."))
}

// state takes in the settings of claude if it has a login file. It saves a refreshed token by
// renaming a new file from beside them, and if it cannot, the user is logged out.
func (claude) state(h *Harness) []confine.Grant {
	dir := h.configDir()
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

// state takes in the settings of codex, because its databases make and delete files beside them.
func (codex) state(h *Harness) []confine.Grant {
	return confine.Under(h.configDir(), confine.Dir, ".")
}

// state takes in the settings of omp, because the database with its login makes and deletes files beside them.
func (omp) state(h *Harness) []confine.Grant {
	grants := slices.Concat(
		confine.Under(h.configDir(), confine.Dir, "."),
		confine.Under(confine.UserDir("", ".omp"), confine.Dir, "logs", "run"))
	for _, dir := range xdgStateDirs() {
		grants = append(grants, confine.Grant{Access: confine.Existing, Path: filepath.Join(dir, "omp")})
	}
	return grants
}

func (opencode) state(*Harness) (grants []confine.Grant) {
	for _, dir := range xdgStateDirs() {
		grants = append(grants, confine.Grant{Access: confine.Dir, Path: filepath.Join(dir, "opencode")})
	}
	return grants
}

func xdgStateDirs() []string {
	return []string{confine.UserDir("XDG_DATA_HOME", ".local/share"), confine.UserDir("XDG_STATE_HOME", ".local/state")}
}
