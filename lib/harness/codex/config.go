package codex

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// configFile is the part of a config.toml that bears on a workspace.
type configFile struct {
	Projects map[string]projectEntry
	Hooks    struct{ State map[string]hookReview } // by the path of the hook's file, and its place in that
	Servers  map[string]mcpServer                  `toml:"mcp_servers"`
	Sandbox  struct {
		Roots   []string `toml:"writable_roots"`
		Network *bool    `toml:"network_access"`
	} `toml:"sandbox_workspace_write"`

	broken error // why the file could not be read in full
}

type projectEntry struct {
	Trust string `toml:"trust_level" json:"trust_level"`
}

// mcpServer is an MCP server, which has a command or an address.
type mcpServer struct {
	Command string `toml:"command,omitempty"`
	URL     string `toml:"url,omitempty"`
	Enabled bool   `toml:"enabled"`
}

// hookReview is a person's review of one hook. The hash is of its text, so it approves no other.
type hookReview struct {
	Hash    string `toml:"trusted_hash,omitempty" json:"trusted_hash,omitempty"`
	Enabled *bool  `toml:"enabled,omitempty" json:"enabled,omitempty"`
}

// readConfig takes a missing file for an empty one. Of a broken one it keeps what it can.
func readConfig(dir string) (config configFile) {
	path := filepath.Join(dir, "config.toml")
	text, _ := jsonx.ReadFile(path, jsonx.MaxConfig)
	if err := toml.Unmarshal(jsonx.Text(text), &config); err != nil {
		config.broken = fmt.Errorf("%s: %w", path, err)
	}
	for i, root := range config.Sandbox.Roots {
		if !filepath.IsAbs(home.Expand(root)) { // On the command line it would start from elsewhere.
			config.Sandbox.Roots[i] = filepath.Join(dir, root)
		}
	}
	return config
}

// readProjectConfigs reads the configs that codex may load in dir: its own, and those above it up to its repository's root.
func readProjectConfigs(dir string) (configs []configFile) {
	for ; ; dir = filepath.Dir(dir) {
		configs = append(configs, readConfig(filepath.Join(dir, ".codex")))
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return configs
		}
		if dir == filepath.Dir(dir) { // Outside a repository, codex looks no higher.
			return configs[:1]
		}
	}
}

// Inherit repeats on the command line, for the workspace, what the user's config says of the repository.
func (adapter) Inherit(h *harness.Harness, req harness.Request, p harness.Paths) (i harness.Inheritance, err error) {
	user := readConfig(h.ConfigDir())
	project := user.Projects[p.Repo]
	if p.Trusted {
		project.Trust = "trusted"
	}
	if p.Repo != "" {
		if project.Trust != "" { // A linked worktree goes by the repository's path.
			i.Args = override("projects", map[string]projectEntry{p.Repo: project, p.Workspace: project})
		}
		if hooks := user.hooksMoved(p.Repo, p.Workspace); len(hooks) > 0 {
			i.Args = append(i.Args, override("hooks.state", hooks)...)
		}
		i.After = func() error { return takeBack(h, p) }
	}

	configs := []configFile{user}
	if project.Trust == "trusted" {
		configs = append(configs, readConfig(filepath.Join(p.Repo, ".codex")))
	}
	switch req.Permissions {
	case model.Bypass:
		return i, nil
	case model.ReadOnly:
		configs = append(configs, readConfig("/etc/codex"))
		if !req.Isolated {
			configs = append(configs, readProjectConfigs(req.Dir)...)
		}
		readOnly, err := readOnlyArgs(configs)
		i.Args = append(i.Args, readOnly...)
		return i, err
	}
	sandbox, err := sandboxArgs(req, configs)
	i.Args = append(i.Args, sandbox...)
	return i, err
}

// override returns the arguments that give a setting a value, which is merged into the user's if it is a table.
func override(key string, value any) []string {
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"value": value}) // Our values can all be encoded.
	return []string{"-c", key + "=" + strings.TrimSpace(strings.TrimPrefix(line.String(), "value ="))}
}

// hooksMoved returns the reviews of the hooks in one directory, as those of the same hooks in another.
func (c configFile) hooksMoved(from, to string) map[string]hookReview {
	moved := map[string]hookReview{}
	for key, hook := range c.Hooks.State {
		if rest, ok := strings.CutPrefix(key, from+"/"); ok {
			moved[to+"/"+rest] = hook
		}
	}
	return moved
}

// configEdit sets one key of the user's config, or with no value deletes it.
type configEdit struct {
	Key      string `json:"keyPath"`
	Value    any    `json:"value"`
	Strategy string `json:"mergeStrategy"`
}

// takeBack moves to the repository what a person has answered in the workspace's dialogs. It has
// codex edit its own file, which keeps the comments there.
func takeBack(h *harness.Harness, p harness.Paths) error {
	user := readConfig(h.ConfigDir())
	var edits []configEdit
	move := func(table, from, to string, value any) {
		edits = append(edits, configEdit{table + quote(to), value, "upsert"}, configEdit{table + quote(from), nil, "replace"})
	}
	if project, answered := user.Projects[p.Workspace]; answered {
		move("projects.", p.Workspace, p.Repo, project)
	}
	hooks := user.hooksMoved(p.Workspace, p.Repo)
	for _, key := range slices.Sorted(maps.Keys(hooks)) {
		move("hooks.state.", p.Workspace+strings.TrimPrefix(key, p.Repo), key, hooks[key])
	}
	if len(edits) == 0 {
		return nil
	}

	requests := hello + `{"id": "write", "method": "config/batchWrite", "params": {"edits": ` + string(wire.Encode(edits)) + "}}\n"
	answered := func(out []byte) bool { return strings.Contains(string(out), `"id":"write"`) }
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if _, err := h.Ask(ctx, harness.Query{Args: []string{"app-server"}, Stdin: requests, Answered: answered}); err != nil {
		return fmt.Errorf("cannot move the trust of %s to %s: %w", p.Workspace, p.Repo, err)
	}
	return nil
}
