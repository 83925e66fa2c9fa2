package harness

import (
	"os/exec"

	"fleetkit/lib/confine"
)

// Confinable reports whether we know what the harness must write to. Any other needs "writable" for that.
func (h *Harness) Confinable() bool {
	adapter, ok := h.Adapter.(Stateful)
	return ok && len(adapter.State(h)) > 0
}

// applyPolicy puts the harness under its run's policy. It may also write to the given files of ours.
func (h *Harness) applyPolicy(cmd *exec.Cmd, req Request, ours ...string) error {
	if err := h.limitWrites(cmd, req, ours); err != nil {
		return err
	}
	return req.Policy.AddPrefix(cmd, confine.Agent)
}

func (h *Harness) limitWrites(cmd *exec.Cmd, req Request, ours []string) error {
	if adapter, ok := h.Adapter.(Sandboxed); ok && adapter.ConfinesItself(req) {
		if err := req.Policy.MakeRoots(); err != nil {
			return err
		}
		return req.Policy.Label(cmd)
	}
	policy := req.Policy.With(confine.Under("/", confine.Existing, ours...)...)
	if adapter, ok := h.Adapter.(Stateful); ok {
		policy = policy.With(adapter.State(h)...)
	}
	return policy.Wrap(cmd)
}

// XDGStateDirs returns the directories under which a CLI that follows the XDG rules keeps its data and its state.
func XDGStateDirs() []string {
	return []string{confine.UserDir("XDG_DATA_HOME", ".local/share"), confine.UserDir("XDG_STATE_HOME", ".local/state")}
}
