// Package project reads .fleet.json, the settings that all the tasks of a repository share.
//
// The file decides what proves work, so it is read only from what a person controls: their
// checkout, or a base commit. It is never read from an agent's work.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// File is .fleet.json as it is written.
type File struct {
	Schema string `json:"$schema,omitzero"`
	task.Project
}

// Read returns the settings in a repository's checkout or, if it is bare, in the base commit.
// They are nil when there is no such file.
func Read(repo git.Repo, base string) (*task.Project, error) {
	if _, err := os.Lstat(filepath.Join(repo.Dir, ".git")); err != nil {
		return ReadCommit(repo, base)
	}
	path := filepath.Join(repo.Dir, task.ProjectFile)
	data, err := jsonx.ReadFile(path, jsonx.MaxConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// ReadCommit returns the settings in a commit, or nil when it has no such file.
func ReadCommit(repo git.Repo, commit string) (*task.Project, error) {
	name := commit + ":" + task.ProjectFile
	data, err := repo.File(commit, task.ProjectFile, jsonx.MaxConfig)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, git.ErrTooLarge):
		return nil, jsonx.TooLarge(name, jsonx.MaxConfig)
	case err != nil:
		return nil, fault.Refuse(fault.Unreadable, "%s in %s: %w", name, repo.Dir, err)
	}
	return Parse(name, data)
}

// Parse reads the bytes of a project file. Errors call it by name.
func Parse(name string, data []byte) (*task.Project, error) {
	if err := refuseWritable(name, data); err != nil {
		return nil, err
	}
	var file File
	if err := jsonx.Decode(name, data, &file, jsonx.Strict); err != nil {
		return nil, err
	}
	if err := errors.Join(validate(file.Project), validateLimits(name, data)); err != nil {
		return nil, fault.Refuse(fault.BadConfig, "%s: %w", name, err)
	}
	return &file.Project, nil
}

// refuseWritable says where that key belongs, which the error for an unknown key would not.
func refuseWritable(name string, data []byte) error {
	var written struct {
		Writable any `json:"writable"`
	}
	if err := jsonx.Decode(name, data, &written); err != nil || written.Writable == nil {
		return err
	}
	return fault.Refuse(fault.BadConfig, `%s: a project cannot widen what confined runs may write; move "writable" to the home's fleet.json`, name)
}

func validate(p task.Project) error {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	if slices.ContainsFunc(p.Checks, blank) {
		return errors.New("checks: one is empty, so it could never fail; fill it in or take it out")
	}
	for _, glob := range p.Protect {
		if blank(glob) || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("protect: %q is not a glob; fill it in, and close or escape its brackets", glob)
		}
	}
	for _, pattern := range p.Copy {
		if !filepath.IsLocal(pattern) {
			return fmt.Errorf("copy: %q is not inside the repository; give a path relative to its top", pattern)
		}
	}
	return nil
}

// validateLimits reads two keys again, because a Project cannot tell a 0 from a key that is left out.
func validateLimits(name string, data []byte) error {
	var written struct {
		CheckJobs    *int            `json:"check_jobs"`
		CheckTimeout *jsonx.Duration `json:"check_timeout"`
	}
	if err := jsonx.Decode(name, data, &written); err != nil {
		return err
	}
	if written.CheckJobs != nil && *written.CheckJobs < 1 {
		return errors.New("check_jobs must be 1 or more, or be left out")
	}
	if written.CheckTimeout != nil && *written.CheckTimeout == 0 {
		return errors.New(`check_timeout must be more than zero, such as "30m", or be left out`)
	}
	return nil
}
