package checkout

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// match returns the names that copy's patterns match in a directory, less those that lie in another match.
func match(top string, patterns []string) ([]string, error) {
	matched := map[string]bool{}
	for _, pattern := range patterns {
		if !filepath.IsLocal(pattern) {
			return nil, fmt.Errorf("%q is outside the repository; give a path relative to its top", pattern)
		}
		names, err := doublestar.Glob(loopFree{os.DirFS(top).(fs.StatFS), top}, filepath.Clean(pattern))
		if err != nil || len(names) == 0 {
			return nil, fmt.Errorf("nothing in %s matches %q; create it or take it out of copy", top, pattern)
		}
		for _, name := range names {
			matched[name] = true
		}
	}
	inAnother := func(name string) bool {
		return slices.ContainsFunc(parents(name), func(dir string) bool { return matched[dir] })
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(matched)), inAnother), nil
}

// parents returns the directories that a relative name lies in, of which "." is the last.
func parents(name string) []string {
	var dirs []string
	for name != "." {
		name = filepath.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}

// loopFree keeps ** from going round in circles.
type loopFree struct {
	fs.StatFS
	top string
}

// Stat does not follow a link that leads back to a directory on the way to it, or to one above those.
// Glob asks this of every link before it goes in.
func (f loopFree) Stat(name string) (fs.FileInfo, error) {
	info, err := f.StatFS.Stat(name)
	if err != nil || !info.IsDir() {
		return info, err
	}
	end := resolve(filepath.Join(f.top, name))
	for _, dir := range parents(name) {
		if _, loops := below(end, resolve(filepath.Join(f.top, dir))); loops {
			return os.Lstat(filepath.Join(f.top, name))
		}
	}
	return info, nil
}
