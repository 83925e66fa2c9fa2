package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/jsonx"
)

// projectTable is what .claude.json holds for each repository: its trust, and its own MCP servers.
type projectTable map[string]wire.Object

const (
	trustedKey        = "hasTrustDialogAccepted"
	localSettingsFile = ".claude/settings.local.json"
)

// The approvals of a project's MCP servers. They belong in localSettingsFile, and claude moves them
// there from a project's entry, where it once kept them.
const (
	enabledKey   = "enabledMcpjsonServers"
	disabledKey  = "disabledMcpjsonServers"
	enableAllKey = "enableAllProjectMcpServers"
)

// Inherit gives claude the repository's local settings, and lends the workspace a copy of the
// repository's entry for as long as claude runs. It has no flag for trust.
func (adapter) Inherit(h *harness.Harness, req harness.Request, p harness.Paths) (harness.Inheritance, error) {
	if p.Repo == "" {
		return harness.Inheritance{}, nil
	}
	config := configFile(filepath.Join(cmp.Or(h.NamedDir(), os.Getenv("HOME")), ".claude.json"))
	_, projects, _ := config.read() // claude deals with a broken file itself.
	var i harness.Inheritance
	files := map[string]string{}
	if settings := localSettings(p.Repo, projects[p.Repo]); len(settings) > 0 {
		path := filepath.Join(req.Scratch, "claude-settings.json")
		files[path] = string(wire.Encode(settings))
		i.Args = []string{"--settings", path}
	}
	i.Before = func() error {
		err := config.edit(func(projects projectTable) { projects.lend(p) })
		if !p.Trusted {
			err = nil // Without the entry, claude asks or goes on as in any new directory.
		}

		// It saves the answers to its dialogs there, and when confined cannot tell git to ignore that.
		return errors.Join(err, harness.WriteFiles(files), git.At(p.Workspace).Ignore("/"+localSettingsFile))
	}
	wasTrusted := projects.trusts(p.Repo)
	i.After = func() error {
		return config.edit(func(projects projectTable) {
			// A person's answer to the trust dialog is for the whole repository.
			if projects.trusts(p.Workspace) && !wasTrusted {
				projects.trust(p.Repo)
			}
			delete(projects, p.Workspace)
		})
	}
	return i, nil
}

// localSettings returns the user's uncommitted settings for a repository, with its approvals of MCP servers.
func localSettings(repo string, entry wire.Object) wire.Object {
	var local wire.Object
	text, _ := jsonx.ReadFile(filepath.Join(repo, localSettingsFile), jsonx.MaxConfig)
	wire.Parse(jsonx.Text(text), &local)
	settings := wire.Object{}
	maps.Copy(settings, local)
	for _, key := range []string{enabledKey, disabledKey} {
		var current, old []string
		wire.Parse(settings[key], &current)
		wire.Parse(entry[key], &old)
		if len(old) > 0 {
			settings[key] = wire.Encode(append(current, old...))
		}
	}
	if settings[enableAllKey] == nil && entry[enableAllKey] != nil {
		settings[enableAllKey] = entry[enableAllKey]
	}
	return settings
}

func (projects projectTable) lend(p harness.Paths) {
	if p.Trusted {
		projects.trust(p.Repo)
	}

	// A supervisor that was killed has left its entry behind.
	maps.DeleteFunc(projects, func(dir string, _ wire.Object) bool {
		if filepath.Dir(dir) != filepath.Dir(p.Workspace) {
			return false
		}
		_, err := os.Stat(dir)
		return dir == p.Workspace || errors.Is(err, fs.ErrNotExist)
	})
	if entry := maps.Clone(projects[p.Repo]); entry != nil {
		for _, key := range []string{enabledKey, disabledKey, enableAllKey} {
			delete(entry, key)
		}
		projects[p.Workspace] = entry
	}
}

func (projects projectTable) trusts(dir string) bool {
	return string(projects[dir][trustedKey]) == "true"
}

func (projects projectTable) trust(dir string) {
	if projects[dir] == nil {
		projects[dir] = wire.Object{}
	}
	projects[dir][trustedKey] = json.RawMessage("true")
}

// configFile is the path of .claude.json.
type configFile string

func (c configFile) read() (wire.Object, projectTable, error) {
	config, projects := wire.Object{}, projectTable{}
	text, err := os.ReadFile(string(c))
	if len(text) > 0 {
		err = json.Unmarshal(text, &config)
	}
	if list := config["projects"]; err == nil && list != nil && string(list) != "null" {
		err = json.Unmarshal(list, &projects)
	}
	if config == nil {
		err = errors.New("it holds no object")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("cannot keep the repository's trust in %s: %w; mend that file", c, err)
	}
	return config, projects, nil
}

// edit changes the projects under claude's lock, and keeps the rest of the file. It writes only if something has changed.
func (c configFile) edit(change func(projectTable)) error {
	unlock, err := lockFile(string(c))
	if err != nil {
		return err
	}
	defer unlock()
	config, projects, err := c.read()
	if err != nil {
		return err
	}
	before := wire.Encode(projects)
	change(projects)
	config["projects"] = wire.Encode(projects)
	if slices.Equal(config["projects"], before) {
		return nil
	}
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	return disk.Write(string(c), text, disk.PrivateFile)
}

// lockFile takes claude's lock on a file: a directory beside it, which counts as abandoned after 10 s.
func lockFile(path string) (unlock func(), err error) {
	lock := path + ".lock"
	for err = os.Mkdir(lock, 0o700); errors.Is(err, fs.ErrExist); err = os.Mkdir(lock, 0o700) {
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()).Abs() > 10*time.Second {
			if err := disk.Remove(lock); err != nil {
				return nil, err
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
	return func() { _ = os.Remove(lock) }, err
}
