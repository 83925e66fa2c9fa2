package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot returns a tree of a worktree's files as they are now, new ones included. It uses
// an index of its own, so it does not get in the way of an agent that is at work there.
func (r Repo) Snapshot(left Leftovers) (string, error) {
	names, err := r.Uncommitted(left)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "fleet-index")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	r.env = append(slices.Clip(r.env), "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	err = r.run("read-tree", "HEAD")
	if err == nil {
		err = r.index(names)
	}
	if err != nil {
		return "", err
	}
	return r.line("write-tree")
}

// Root returns the directory that stands for the whole repository: its main checkout, or
// itself if it is bare. Symbolic links in it are resolved.
func (r Repo) Root() (string, error) {
	common, err := r.commonDir()
	return strings.TrimSuffix(common, "/.git"), err
}
