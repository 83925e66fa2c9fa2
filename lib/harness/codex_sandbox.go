package harness

import (
	"fmt"
	"slices"
	"strings"
)

// codexReadOnly returns the settings that close the two ways out of the read-only sandbox. MCP servers,
// apps and plugins run outside it, and no setting turns all servers off. So does a command that one
// of the user's rules allows, unless the permission profile denies some path.
func codexReadOnly(configs []codexConfig) ([]string, error) {
	args := strings.Fields(`-c default_permissions="fleetkit" -c permissions.fleetkit={extends=":read-only",filesystem={"/fleetkit-denied"="deny"}}
		-c features.apps=false -c features.plugins=false`)

	// Each entry must be whole, as codex may not load the config that has the server. The real
	// command or address could hold a secret, so it stays off the command line.
	off := map[string]codexServer{}
	for _, config := range configs {
		if config.broken != nil {
			return nil, fmt.Errorf("cannot find the MCP servers to turn off in %w; mend that file", config.broken)
		}
		for name, server := range config.Servers {
			if _, named := off[name]; named {
				continue
			}
			if server.URL != "" {
				off[name] = codexServer{URL: "http://disabled.invalid"}
			} else {
				off[name] = codexServer{Command: "false"}
			}
		}
	}
	if len(off) > 0 {
		args = append(args, override("mcp_servers", off)...)
	}
	return args, nil
}

// codexSandbox returns the settings with which builds work in the sandbox of codex. They keep what
// the user's config and then the project's have set, except that a project cannot widen a confined run.
func codexSandbox(req Request, configs []codexConfig) (args []string, err error) {
	roots, err := req.Policy.Roots()
	if err != nil {
		return nil, err
	}
	networkIsSet := false
	for i, config := range configs {
		if i == 0 || !req.Policy.Confined() {
			roots = append(roots, config.Sandbox.Roots...)
		}
		networkIsSet = networkIsSet || config.Sandbox.Network != nil
	}
	if len(roots) > 0 {
		args = override("sandbox_workspace_write.writable_roots", roots)
	}
	return slices.Concat(args,
		when(!networkIsSet, "-c sandbox_workspace_write.network_access=true"),
		when(req.Policy.Confined(), "-c sandbox_workspace_write.exclude_slash_tmp=true -c sandbox_workspace_write.exclude_tmpdir_env_var=false")), nil
}
