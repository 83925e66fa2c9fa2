package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
)

// Grant lets a confined program write to one path.
type Grant struct {
	Access Access
	Path   string
}

// Access is what a Grant allows.
type Access string

// The kinds of access. Landlock can grant only what exists, so a missing path is passed over
// unless it is a Dir.
const (
	// Dir is every change under a directory, which is made if it is missing.
	Dir Access = "dir"
	// Existing is every change under a directory, or writing in place to a file.
	Existing Access = "existing"
	// Locks is making and removing directories under one, which is how Node's programs lock a file.
	Locks Access = "locks"
	// Devices is writing to the files that are under a directory already.
	Devices Access = "devices"
)

// Under returns a grant for each of the names in dir.
func Under(dir string, access Access, names ...string) []Grant {
	grants := make([]Grant, len(names))
	for i, name := range names {
		grants[i] = Grant{access, filepath.Join(dir, name)}
	}
	return grants
}

// grants returns all that a confined program may write to, with the directories made.
func (p Policy) grants() ([]Grant, error) {
	shared, err := sharedGrants(p.home)
	if err != nil {
		return nil, err
	}
	own := []Grant{{Existing, p.dir}, {Dir, p.Temp()}, {Devices, "/dev"}, {Existing, "/dev/shm"}}
	return create(outermost(slices.Concat(own, shared, p.extra))), nil
}

// Roots returns the directories, besides its own and its TMPDIR, that a program with a sandbox of
// its own should let builds write to. They are the same whether or not the run is confined.
func (p Policy) Roots() ([]string, error) {
	if p.home == nil {
		return nil, nil
	}
	shared, err := sharedGrants(p.home)
	var roots []string
	for _, grant := range outermost(shared) {
		info, missing := os.Stat(grant.Path)
		willBeMade := errors.Is(missing, fs.ErrNotExist) && grant.Access == Dir
		if willBeMade || (missing == nil && info.IsDir()) {
			roots = append(roots, grant.Path)
		}
	}
	return roots, err
}

// MakeRoots makes those of Roots that are missing.
func (p Policy) MakeRoots() error {
	if p.home == nil {
		return nil
	}
	shared, err := sharedGrants(p.home)
	create(outermost(shared))
	return err
}

// sharedGrants returns what all runs may write to. Today's fleet.json counts, so that a path which
// is added to writable reaches the runs that lacked it.
func sharedGrants(h *home.Home) ([]Grant, error) {
	settings, err := h.Settings()
	if err != nil {
		return nil, err
	}
	grants := caches()
	for _, path := range settings.Writable {
		grants = append(grants, Grant{Dir, filepath.Clean(home.Expand(path))})
	}
	return grants, nil
}

// outermost leaves out relative paths, and each that lies in another directory which is granted
// in full. A program could turn that one into a link, and so choose what is granted the next time.
func outermost(grants []Grant) []Grant {
	var kept []Grant
	for _, grant := range grants {
		covers := func(outer Grant) bool {
			return (outer.Access == Dir || outer.Access == Existing) && isInside(grant.Path, outer.Path)
		}
		if filepath.IsAbs(grant.Path) && !slices.ContainsFunc(grants, covers) && !slices.Contains(kept, grant) {
			kept = append(kept, grant)
		}
	}
	return kept
}

func isInside(path, dir string) bool {
	return filepath.IsAbs(dir) && path != dir && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// create makes the directories that are missing. Where we cannot, an unconfined program could not either.
func create(grants []Grant) []Grant {
	for _, grant := range grants {
		if grant.Access == Dir {
			_ = disk.MkdirAll(grant.Path)
		}
	}
	return grants
}

// Exposing returns the path that all runs may write to and that holds dir, or "" if there is none.
func Exposing(h *home.Home, dir string) string {
	grants, _ := sharedGrants(h) // A broken fleet.json is reported by whatever would start a program.
	dir, _ = filepath.EvalSymlinks(dir)
	for _, grant := range grants {
		granted, err := filepath.EvalSymlinks(grant.Path)
		if err == nil && (granted == dir || isInside(dir, granted)) {
			return grant.Path
		}
	}
	return ""
}
