package git

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/home"
)

// setting is one entry of git's config, with its key in three parts: section.name.variable.
type setting struct {
	section, name, variable string
	value                   string

	scope, origin string
}

func (s setting) key() string {
	if s.name == "" {
		return s.section + "." + s.variable
	}
	return s.section + "." + s.name + "." + s.variable
}

func (s setting) isLocal() bool    { return s.scope == "local" || s.scope == "worktree" }
func (s setting) isPromisor() bool { return s.section == "remote" && s.variable == "promisor" }

// settings lists all the config that holds in r, in the order in which git reads it.
func (r Repo) settings() ([]setting, error) {
	fields, err := r.list("config", "-z", "--list", "--show-scope", "--show-origin")
	var all []setting
	for entry := range slices.Chunk(fields, 3) {
		key, value, hasValue := strings.Cut(entry[len(entry)-1], "\n")
		if !hasValue {
			value = "true"
		}
		section, rest, _ := strings.Cut(key, ".")
		dot := strings.LastIndexByte(rest, '.')
		all = append(all, setting{
			section: section, name: rest[:max(dot, 0)], variable: rest[dot+1:], value: value,
			scope: entry[0], origin: entry[1],
		})
	}
	return all, err
}

// particular picks the settings that a repository has and another on this machine would not: its
// own, and those that the user includes only for its path or its remote, such as a work identity.
func particular(all []setting) (picked []setting) {
	includer := "" // the file whose conditional include is being read
	conditional := map[string]bool{}
	for i, s := range all {
		switch {
		case i == 0, s.scope != all[i-1].scope, s.origin == includer:
			includer = ""
		case includer == "" && all[i-1].section == "includeif" && s.origin != all[i-1].origin:
			includer = all[i-1].origin
		}
		if includer != "" {
			conditional[s.key()] = true
		}

		// A later setting overrides a conditional one, so it has to follow that into the clone.
		if s.isLocal() || (conditional[s.key()] && s.scope != "command") {
			picked = append(picked, s)
		}
	}
	return picked
}

// ofTheRepository are the settings, and the sections, that describe a repository's own files or
// would start a process for it. Git init has set those of a clone.
var ofTheRepository = []string{
	"core.bare", "core.worktree", "core.repositoryformatversion", "core.filemode", "core.symlinks", "core.ignorecase",
	"core.precomposeunicode", "core.fsmonitor", "extensions", "include", "includeif", "maintenance",
}

// noPush stands in place of every address that a clone could push to. Git prints it as it fails.
const noPush = "/A fleet run does not push. Its work is landed once it has been audited./"

// UserRemote is the remote by which a clone can read the branches of the repository that it borrows from.
const UserRemote = "user"

// inherited returns the config for a clone of the repository in dir.
func inherited(all []setting, dir string, source layout) (kept []setting) {
	remote := func(name, variable, value string) {
		kept = append(kept, setting{section: "remote", name: name, variable: variable, value: value})
	}
	remotes := map[string]bool{}
	for _, s := range particular(all) {
		switch {
		case slices.Contains(ofTheRepository, s.section), slices.Contains(ofTheRepository, s.key()):
		case s.key() == "lfs.storage":
			s.value = absolute(source.common, s.value)
			kept = append(kept, s)
		case s.section != "remote":
			kept = append(kept, s)
		case s.variable == "url":
			remotes[s.name] = true
			remote(s.name, "url", absoluteURL(dir, s.value))
			remote(s.name, "pushurl", noPush)
		case s.variable == "fetch" && !strings.Contains(s.value, ":"+Remotes):
			// A mirror fetches straight into its branches, which would overwrite the work.
		case s.variable != "pushurl" && s.variable != "mirror":
			kept = append(kept, s)
		}
	}
	if !remotes[UserRemote] {
		remote(UserRemote, "url", dir)
		remote(UserRemote, "pushurl", noPush)
		remote(UserRemote, "fetch", "+"+Heads+"*:"+Remotes+UserRemote+"/*")
		remote(UserRemote, "skipfetchall", "true")
	}
	return append(kept,
		setting{section: "url", name: noPush, variable: "pushinsteadof"},
		// Without this, git would advise naming an upstream, and give the reason only at the second try.
		setting{section: "push", variable: "default", value: "current"},
		// The log of HEAD tells which commits were made here.
		setting{section: "core", variable: "logallrefupdates", value: "true"})
}

// absoluteURL makes a remote that is a relative path mean the same from another directory.
func absoluteURL(dir, url string) string {
	if strings.Contains(url, ":") {
		return url
	}
	return absolute(dir, url)
}

func absolute(dir, path string) string {
	path = home.Expand(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// appendSettings adds to a repository's config in one write, where git config takes a process for each setting.
func appendSettings(admin string, settings []setting) error {
	var text strings.Builder
	for _, s := range settings {
		header := s.section
		if s.name != "" {
			header += " " + quote(s.name)
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", header, s.variable, quote(s.value))
	}
	f, err := os.OpenFile(filepath.Join(admin, "config"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text.String())
	return errors.Join(err, f.Close())
}

// quote writes text as a string that git reads back in its config and in its alternates.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// Guarded returns r as we use it once an agent has had it. Whatever its config now says, git
// works on this very directory, and runs only those filters and merge drivers that owner has too.
func (r Repo) Guarded(owner Repo) (Repo, error) {
	r = r.withEnv("GIT_DIR=.git", "GIT_WORK_TREE=.")
	if !r.mayNamePrograms() {
		return r, nil
	}
	own, err := r.settings()
	own = slices.DeleteFunc(own, func(s setting) bool { return !s.isLocal() || !s.namesProgram() })
	if err != nil || len(own) == 0 {
		return r, err
	}
	trusted, err := owner.settings()
	values := map[string]string{}
	for _, s := range trusted {
		values[s.key()] = s.value
	}
	for _, s := range own {
		value, known := values[s.key()]
		switch {
		case s.value == value:
		case !known && s.section == "merge":
			r = r.withSetting(s.key(), "git merge-file %A %O %B") // An empty driver would fail every merge.
		default:
			r = r.withSetting(s.key(), value)
		}
	}
	return r, err
}

// mayNamePrograms saves asking git about a config that has no section which could hold or lead to one.
func (r Repo) mayNamePrograms() bool {
	text, err := os.ReadFile(filepath.Join(r.Dir, ".git", "config"))
	hasSection := func(name string) bool { return bytes.Contains(bytes.ToLower(text), []byte("["+name)) }
	return err != nil || r.IsLinked() || slices.ContainsFunc([]string{"filter", "merge", "include", "extensions"}, hasSection)
}

func (s setting) namesProgram() bool {
	return s.section == "filter" || (s.section == "merge" && s.variable == "driver")
}
