package harness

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
	"fleetkit/lib/jsonx"
)

// jsonObject keeps the members that we do not know as they are.
type jsonObject map[string]json.RawMessage

// claudeProjects is what .claude.json holds for each repository: its trust, and its own MCP servers.
type claudeProjects map[string]jsonObject

const (
	claudeTrusted   = "hasTrustDialogAccepted"
	claudeLocalFile = ".claude/settings.local.json"
)

// The approvals of a project's MCP servers. They belong in claudeLocalFile, and claude moves them
// there from a project's entry, where it once kept them.
const (
	claudeEnabled   = "enabledMcpjsonServers"
	claudeDisabled  = "disabledMcpjsonServers"
	claudeEnableAll = "enableAllProjectMcpServers"
)

// inherit gives claude the repository's local settings, and lends the workspace a copy of the
// repository's entry for as long as claude runs. It has no flag for trust.
func (claude) inherit(h *Harness, req Request, p paths) (inheritance, error) {
	if p.repo == "" {
		return inheritance{}, nil
	}
	config := claudeConfig(filepath.Join(cmp.Or(h.namedDir(), os.Getenv("HOME")), ".claude.json"))
	_, projects, _ := config.read() // claude deals with a broken file itself.
	var i inheritance
	files := map[string]string{}
	if settings := claudeLocalSettings(p.repo, projects[p.repo]); len(settings) > 0 {
		path := filepath.Join(req.Scratch, "claude-settings.json")
		files[path] = string(encode(settings))
		i.args = []string{"--settings", path}
	}
	i.before = func() error {
		err := config.edit(func(projects claudeProjects) { projects.lend(p) })
		if !p.trusted {
			err = nil // Without the entry, claude asks or goes on as in any new directory.
		}

		// It saves the answers to its dialogs there, and when confined cannot tell git to ignore that.
		return errors.Join(err, writeFiles(files), git.At(p.workspace).Ignore("/"+claudeLocalFile))
	}
	wasTrusted := projects.trusts(p.repo)
	i.after = func() error {
		return config.edit(func(projects claudeProjects) {
			// A person's answer to the trust dialog is for the whole repository.
			if projects.trusts(p.workspace) && !wasTrusted {
				projects.trust(p.repo)
			}
			delete(projects, p.workspace)
		})
	}
	return i, nil
}

// claudeLocalSettings returns the user's uncommitted settings for a repository, with its approvals of MCP servers.
func claudeLocalSettings(repo string, entry jsonObject) jsonObject {
	var local jsonObject
	text, _ := jsonx.ReadFile(filepath.Join(repo, claudeLocalFile), jsonx.MaxConfig)
	parse(jsonx.Text(text), &local)
	settings := jsonObject{}
	maps.Copy(settings, local)
	for _, key := range []string{claudeEnabled, claudeDisabled} {
		var current, old []string
		parse(settings[key], &current)
		parse(entry[key], &old)
		if len(old) > 0 {
			settings[key] = encode(append(current, old...))
		}
	}
	if settings[claudeEnableAll] == nil && entry[claudeEnableAll] != nil {
		settings[claudeEnableAll] = entry[claudeEnableAll]
	}
	return settings
}

func (projects claudeProjects) lend(p paths) {
	if p.trusted {
		projects.trust(p.repo)
	}

	// A supervisor that was killed has left its entry behind.
	maps.DeleteFunc(projects, func(dir string, _ jsonObject) bool {
		if filepath.Dir(dir) != filepath.Dir(p.workspace) {
			return false
		}
		_, err := os.Stat(dir)
		return dir == p.workspace || errors.Is(err, fs.ErrNotExist)
	})
	if entry := maps.Clone(projects[p.repo]); entry != nil {
		for _, key := range []string{claudeEnabled, claudeDisabled, claudeEnableAll} {
			delete(entry, key)
		}
		projects[p.workspace] = entry
	}
}

func (projects claudeProjects) trusts(dir string) bool {
	return string(projects[dir][claudeTrusted]) == "true"
}

func (projects claudeProjects) trust(dir string) {
	if projects[dir] == nil {
		projects[dir] = jsonObject{}
	}
	projects[dir][claudeTrusted] = json.RawMessage("true")
}

// claudeConfig is the path of .claude.json.
type claudeConfig string

func (c claudeConfig) read() (jsonObject, claudeProjects, error) {
	config, projects := jsonObject{}, claudeProjects{}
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
func (c claudeConfig) edit(change func(claudeProjects)) error {
	unlock, err := claudeLock(string(c))
	if err != nil {
		return err
	}
	defer unlock()
	config, projects, err := c.read()
	if err != nil {
		return err
	}
	before := encode(projects)
	change(projects)
	config["projects"] = encode(projects)
	if slices.Equal(config["projects"], before) {
		return nil
	}
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	return disk.Write(string(c), text, disk.PrivateFile)
}

// claudeLock takes claude's lock on a file: a directory beside it, which counts as abandoned after 10 s.
func claudeLock(path string) (unlock func(), err error) {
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
