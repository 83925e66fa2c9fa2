package harness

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

	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// codexConfig is the part of a config.toml that bears on a workspace.
type codexConfig struct {
	Projects map[string]codexProject
	Hooks    struct{ State map[string]codexHook } // by the path of the hook's file, and its place in that
	Servers  map[string]codexServer               `toml:"mcp_servers"`
	Sandbox  struct {
		Roots   []string `toml:"writable_roots"`
		Network *bool    `toml:"network_access"`
	} `toml:"sandbox_workspace_write"`

	broken error // why the file could not be read in full
}

type codexProject struct {
	Trust string `toml:"trust_level" json:"trust_level"`
}

// codexServer is an MCP server, which has a command or an address.
type codexServer struct {
	Command string `toml:"command,omitempty"`
	URL     string `toml:"url,omitempty"`
	Enabled bool   `toml:"enabled"`
}

// codexHook is a person's review of one hook. The hash is of its text, so it approves no other.
type codexHook struct {
	Hash    string `toml:"trusted_hash,omitempty" json:"trusted_hash,omitempty"`
	Enabled *bool  `toml:"enabled,omitempty" json:"enabled,omitempty"`
}

// readCodexConfig takes a missing file for an empty one. Of a broken one it keeps what it can.
func readCodexConfig(dir string) (config codexConfig) {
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

// readCodexProjectConfigs reads the configs that codex may load in dir: its own, and those above it up to its repository's root.
func readCodexProjectConfigs(dir string) (configs []codexConfig) {
	for ; ; dir = filepath.Dir(dir) {
		configs = append(configs, readCodexConfig(filepath.Join(dir, ".codex")))
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return configs
		}
		if dir == filepath.Dir(dir) { // Outside a repository, codex looks no higher.
			return configs[:1]
		}
	}
}

// inherit repeats on the command line, for the workspace, what the user's config says of the repository.
func (codex) inherit(h *Harness, req Request, p paths) (i inheritance, err error) {
	user := readCodexConfig(h.configDir())
	project := user.Projects[p.repo]
	if p.trusted {
		project.Trust = "trusted"
	}
	if p.repo != "" {
		if project.Trust != "" { // A linked worktree goes by the repository's path.
			i.args = override("projects", map[string]codexProject{p.repo: project, p.workspace: project})
		}
		if hooks := user.hooksMoved(p.repo, p.workspace); len(hooks) > 0 {
			i.args = append(i.args, override("hooks.state", hooks)...)
		}
		i.after = func() error { return codexTakeBack(h, p) }
	}

	configs := []codexConfig{user}
	if project.Trust == "trusted" {
		configs = append(configs, readCodexConfig(filepath.Join(p.repo, ".codex")))
	}
	switch req.Permissions {
	case model.Bypass:
		return i, nil
	case model.ReadOnly:
		configs = append(configs, readCodexConfig("/etc/codex"))
		if !req.Isolated {
			configs = append(configs, readCodexProjectConfigs(req.Dir)...)
		}
		readOnly, err := codexReadOnly(configs)
		i.args = append(i.args, readOnly...)
		return i, err
	}
	sandbox, err := codexSandbox(req, configs)
	i.args = append(i.args, sandbox...)
	return i, err
}

// override returns the arguments that give a setting a value, which is merged into the user's if it is a table.
func override(key string, value any) []string {
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"value": value}) // Our values can all be encoded.
	return []string{"-c", key + "=" + strings.TrimSpace(strings.TrimPrefix(line.String(), "value ="))}
}

// hooksMoved returns the reviews of the hooks in one directory, as those of the same hooks in another.
func (c codexConfig) hooksMoved(from, to string) map[string]codexHook {
	moved := map[string]codexHook{}
	for key, hook := range c.Hooks.State {
		if rest, ok := strings.CutPrefix(key, from+"/"); ok {
			moved[to+"/"+rest] = hook
		}
	}
	return moved
}

// codexEdit sets one key of the user's config, or with no value deletes it.
type codexEdit struct {
	Key      string `json:"keyPath"`
	Value    any    `json:"value"`
	Strategy string `json:"mergeStrategy"`
}

// codexTakeBack moves to the repository what a person has answered in the workspace's dialogs. It has
// codex edit its own file, which keeps the comments there.
func codexTakeBack(h *Harness, p paths) error {
	user := readCodexConfig(h.configDir())
	var edits []codexEdit
	move := func(table, from, to string, value any) {
		edits = append(edits, codexEdit{table + quote(to), value, "upsert"}, codexEdit{table + quote(from), nil, "replace"})
	}
	if project, answered := user.Projects[p.workspace]; answered {
		move("projects.", p.workspace, p.repo, project)
	}
	hooks := user.hooksMoved(p.workspace, p.repo)
	for _, key := range slices.Sorted(maps.Keys(hooks)) {
		move("hooks.state.", p.workspace+strings.TrimPrefix(key, p.repo), key, hooks[key])
	}
	if len(edits) == 0 {
		return nil
	}

	requests := codexHello + `{"id": "write", "method": "config/batchWrite", "params": {"edits": ` + string(encode(edits)) + "}}\n"
	answered := func(out []byte) bool { return strings.Contains(string(out), `"id":"write"`) }
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if _, err := h.ask(ctx, query{args: []string{"app-server"}, stdin: requests, answered: answered}); err != nil {
		return fmt.Errorf("cannot move the trust of %s to %s: %w", p.workspace, p.repo, err)
	}
	return nil
}
