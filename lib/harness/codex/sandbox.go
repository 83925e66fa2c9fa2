package codex

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

// sandboxMode returns codex's name for a turn's sandbox. It is empty for one that has a
// permission profile of ours, which naming a mode would override.
func sandboxMode(req harness.Request) string {
	switch {
	case req.Permissions == model.Bypass:
		return "danger-full-access"
	case req.Permissions == model.ReadOnly || req.Policy.Confined():
		return ""
	}
	return "workspace-write"
}

// permissionProfile is a sandbox that no command leaves. In a plain one, a command that one of the
// user's rules allows runs outside it. codex lets none out of a profile that denies some path.
type permissionProfile struct {
	Extends    string            `toml:"extends"`
	Filesystem map[string]string `toml:"filesystem"`
	Network    struct {
		Enabled bool `toml:"enabled"`
	} `toml:"network"`
}

func newProfile(extends string) permissionProfile {
	return permissionProfile{Extends: extends, Filesystem: map[string]string{"/fleetkit-denied": "deny"}}
}

func (p permissionProfile) args() []string {
	return slices.Concat(setting("default_permissions", "fleetkit"), override("permissions.fleetkit", p))
}

// readOnlyArgs returns the settings for a turn that must not write. MCP servers, apps and plugins
// run outside the sandbox, and no setting turns all servers off.
func readOnlyArgs(configs []configFile) ([]string, error) {
	args := append(newProfile(":read-only").args(), strings.Fields("-c features.apps=false -c features.plugins=false")...)

	// Each entry must be whole, as codex may not load the config that has the server. The real
	// command or address could hold a secret, so it stays off the command line.
	off := map[string]mcpServer{}
	for _, config := range configs {
		if config.broken != nil {
			return nil, fmt.Errorf("cannot find the MCP servers to turn off in %w; mend that file", config.broken)
		}
		for name, server := range config.Servers {
			if _, named := off[name]; named {
				continue
			}
			if server.URL != "" {
				off[name] = mcpServer{URL: "http://disabled.invalid"}
			} else {
				off[name] = mcpServer{Command: "false"}
			}
		}
	}
	if len(off) > 0 {
		args = append(args, override("mcp_servers", off)...)
	}
	return args, nil
}

// sandboxArgs returns the settings with which builds work in the sandbox of codex. They keep what
// the user's config and then the project's have set, except that a project cannot widen a confined run.
func sandboxArgs(req harness.Request, configs []configFile) (args []string, err error) {
	roots, err := req.Policy.Roots()
	if err != nil {
		return nil, err
	}
	var network *bool
	for i, config := range configs {
		if i == 0 || !req.Policy.Confined() {
			roots = append(roots, config.Sandbox.Roots...)
		}
		network = cmp.Or(config.Sandbox.Network, network)
	}

	if req.Policy.Confined() {
		profile := newProfile(":workspace")
		profile.Filesystem[":slash_tmp"] = "read"
		for _, root := range roots {
			profile.Filesystem[root] = "write"
		}
		profile.Network.Enabled = network == nil || *network
		return profile.args(), nil
	}
	if len(roots) > 0 {
		args = override("sandbox_workspace_write.writable_roots", roots)
	}
	return append(args, harness.When(network == nil, "-c sandbox_workspace_write.network_access=true")...), nil
}

// ConfinesItself is true of a turn with a sandbox. That cannot be set up under Landlock, so it is told the same paths instead.
func (adapter) ConfinesItself(req harness.Request) bool { return req.Permissions != model.Bypass }

// Encloses cannot go by the environment on Linux, where that is the same with the sandbox off.
// Each command there gets a PID namespace, whose first process is the sandbox's helper.
func (adapter) Encloses() bool {
	first, _ := os.ReadFile("/proc/1/cmdline")
	program, _, _ := bytes.Cut(first, []byte{0})
	return filepath.Base(string(program)) == "codex-linux-sandbox" || os.Getenv("CODEX_SANDBOX") == "seatbelt"
}
