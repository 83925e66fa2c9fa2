package git

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Leftovers are paths that are not to be committed. An untracked file or directory maps to
// "". A tracked file maps to a hash of its content, and is held back only while it has it.
type Leftovers = map[string]string

// Leftovers lists what is in a checkout now and is not committed. That includes what is
// ignored, since the worker may rewrite .gitignore.
func (r Repo) Leftovers() (Leftovers, error) {
	entries, err := r.status("--untracked-files=normal", "--ignored=matching")
	if err != nil {
		return nil, err
	}
	files, err := r.list("ls-files", "-z", "--others")
	if err != nil {
		return nil, err
	}

	// A submodule stays where it is when a merge moves its link. That must not be committed as a move back.
	links, err := r.submodules()
	if err != nil {
		return nil, err
	}
	left := Leftovers{}
	for path := range links {
		if r.holdsRepository(path) {
			left[path] = r.hash(path)
		}
	}
	for _, entry := range entries {
		dir := entry[3:]
		if entry[0] != '?' && entry[0] != '!' {
			left[dir] = r.hash(dir)
			continue
		}
		// A small directory is listed file by file, so that work added to it is kept. A
		// large one holds installed packages, and more may be installed there.
		const large = 100
		names := under(files, dir)
		if len(names) > large {
			names = []string{dir}
		}
		for _, name := range names {
			left[strings.TrimSuffix(name, "/")] = ""
		}
	}
	return left, nil
}

// under returns those of the sorted files that a path from git status stands for: the file of
// that name or, if it ends in a slash, all the files in that directory.
func under(files []string, name string) []string {
	isDir := strings.HasSuffix(name, "/")
	first, _ := slices.BinarySearch(files, name)
	end := first
	for _, file := range files[first:] {
		inside := isDir && strings.HasPrefix(file, name)
		if file != name && !inside {
			break
		}
		end++
	}
	return files[first:end]
}

func (r Repo) hash(name string) string {
	if r.holdsRepository(name) {
		fingerprint, _ := r.inner(name).Fingerprint(nil) // One that git cannot read has the same each time.
		return cmp.Or(fingerprint, "unreadable")
	}
	f, err := os.Open(filepath.Join(r.Dir, name))
	if err != nil {
		return "absent"
	}
	defer f.Close()
	sum := sha256.New()
	_, _ = io.Copy(sum, f) // What cannot be read has the same hash each time.
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// LeftSince lists what is uncommitted in a checkout, ignored or not, and is not among the earlier leftovers.
func (r Repo) LeftSince(earlier Leftovers) ([]string, error) {
	now, err := r.Leftovers()
	maps.DeleteFunc(now, func(name, hash string) bool { return hash != "" || r.isLeftover(earlier, name) })
	return slices.Sorted(maps.Keys(now)), err
}

func (r Repo) isLeftover(left Leftovers, name string) bool {
	for name = path.Clean(name); name != "."; name = path.Dir(name) {
		if hash, ok := left[name]; ok {
			return hash == "" || hash == r.hash(name)
		}
	}
	return false
}
