package task

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Matches reads globs as .gitignore does: one without an inner slash matches at any depth, and
// a directory covers all that is in it.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			glob = "**/" + glob
		}
		return doublestar.MatchUnvalidated(path.Join(strings.TrimPrefix(glob, "/"), "**"), name) ||
			doublestar.MatchUnvalidated(path.Clean(strings.TrimPrefix(glob, "/")), name)
	})
}
