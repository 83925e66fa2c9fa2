package checkout

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// copied is one directory, file or link that copy puts into a checkout.
type copied struct {
	name   string // relative to the top of the checkout
	mode   fs.FileMode
	source string // the file to read
	size   int64
	target string // where a link is to lead
}

// copies is everything that a task's copy names, with each directory before what it holds.
//
// A link stays a link when the checkout will have what it leads to, which is so for whatever is
// copied and whatever is committed. That keeps node_modules working, and makes the link to a
// workspace's package lead to the work and not to the user's files. Other links are followed.
// What they lead to then counts as copied, so no directory is followed twice and every loop ends.
type copies struct {
	entries  []copied
	matched  []string // the names that the patterns match, sorted
	warnings []string

	top       string            // the repository's checkout, with links resolved
	places    map[string]string // from the source of each tree that is copied to its name
	committed func() ([]string, error)
}

// listCopies finds what a task's copy names. It refuses an editable install among that.
func listCopies(t *task.Task) (*copies, error) {
	c := &copies{top: resolve(t.RepoDir()), places: map[string]string{}}
	c.committed = sync.OnceValues(func() ([]string, error) { return git.At(c.top).Paths(t.Run.BaseCommit) })
	names, err := match(c.top, t.CopyPatterns())
	if err != nil {
		return nil, err
	}

	c.matched = names

	// A link may lead to a match that comes later, so all have their places first.
	sources := make([]string, len(names))
	for i, name := range names {
		sources[i] = filepath.Join(resolve(filepath.Join(c.top, filepath.Dir(name))), filepath.Base(name))
		c.places[sources[i]] = name

		// Whoever names a link outright wants what is behind it, ignored files and all.
		spellsOut := func(pattern string) bool { return filepath.Clean(pattern) == name }
		if slices.ContainsFunc(t.CopyPatterns(), spellsOut) {
			sources[i] = resolve(sources[i])
			c.places[sources[i]] = name
		}
	}
	for i, name := range names {
		if err := c.add(name, sources[i]); err != nil {
			return nil, err
		}
	}
	return c, c.checkInstalls()
}

func (c *copies) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// add needs a source whose directory has its links resolved. Sockets, pipes and devices are passed over.
func (c *copies) add(name, source string) error {
	if filepath.Base(name) == ".git" {
		return nil
	}
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return c.addDir(name, source)
	case info.Mode().Type() == fs.ModeSymlink:
		return c.addLink(name, source)
	case info.Mode().IsRegular():
		c.entries = append(c.entries, copied{name: name, mode: info.Mode(), source: source, size: info.Size()})
	}
	return nil
}

func (c *copies) addDir(name, source string) error {
	c.entries = append(c.entries, copied{name: name, mode: fs.ModeDir})
	children, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := c.add(filepath.Join(name, child.Name()), filepath.Join(source, child.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (c *copies) addLink(name, source string) error {
	written, err := os.Readlink(source)
	if err != nil {
		return err
	}
	next := filepath.Clean(written)
	if !filepath.IsAbs(next) {
		next = filepath.Join(filepath.Dir(source), next)
	}
	end := resolve(next)

	// The next step is tried first, since the checkout may have a link there and lack its end.
	for _, path := range []string{next, end} {
		place, err := c.placeOf(path)
		if err != nil {
			return err
		}
		if place != "" {
			target, err := filepath.Rel(filepath.Dir(name), place)
			c.entries = append(c.entries, copied{name: name, mode: fs.ModeSymlink, target: target})
			return err
		}
	}

	info, err := os.Stat(end)
	switch {
	case err == nil && info.IsDir():
		return c.followToDir(name, end)
	case err == nil && info.Mode().IsRegular():
		return c.add(name, end)
	}

	// There is nothing to copy, though setup may yet make it.
	c.entries = append(c.entries, copied{name: name, mode: fs.ModeSymlink, target: written})
	return nil
}

func (c *copies) followToDir(name, dir string) error {
	if _, holdsRepo := below(dir, c.top); holdsRepo {
		c.warn("%s is left out, since it is a link to %s, which holds the repository", name, dir)
		return nil
	}
	if own, inRepo := below(c.top, dir); inRepo {
		c.warn("%s is a link to %s, which is not committed, so runs get a copy of yours there; add %[2]s to copy to keep the link", name, own)
	}
	c.places[dir] = name
	return c.addDir(name, dir)
}

// placeOf returns the name that a path will have in the checkout, or "" if it will not be there.
func (c *copies) placeOf(path string) (string, error) {
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if name, ok := c.places[dir]; ok {
			rest, _ := below(dir, path)
			return filepath.Join(name, rest), nil
		}
	}
	return c.committedName(path)
}

// committedName returns the name of a file or directory in the base commit, or "" if that lacks it.
func (c *copies) committedName(path string) (string, error) {
	name, inRepo := below(c.top, path)
	if !inRepo {
		return "", nil
	}
	names, err := c.committed()
	if _, found := slices.BinarySearch(names, name); found || name == "." {
		return name, err
	}
	return "", err
}

// below returns a path relative to a directory, and whether it is that directory or is in it.
func below(dir, path string) (string, bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && filepath.IsLocal(rest)
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}
