package git

import (
	"io"
	"os"
	"slices"
	"strings"
)

// Ignore adds a pattern to a clone's own excludes, once. It follows no link out of the clone, and
// leaves alone a linked worktree, whose excludes are the user's.
func (r Repo) Ignore(pattern string) error {
	if r.IsLinked() {
		return nil
	}
	root, err := os.OpenRoot(r.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(".git/info", 0o777); err != nil {
		return err
	}
	excludes, err := root.OpenFile(".git/info/exclude", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer excludes.Close()
	text, err := io.ReadAll(excludes)
	if err != nil || slices.Contains(strings.Split(string(text), "\n"), pattern) {
		return err
	}
	_, err = excludes.WriteString("\n" + pattern + "\n")
	return err
}
