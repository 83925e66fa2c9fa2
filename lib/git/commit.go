package git

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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

// status lists the paths that differ from HEAD, each after two letters and a space: how the
// index differs, and how the file differs from that. A submodule with edits in it is listed too.
func (r Repo) status(flags ...string) ([]string, error) {
	return r.list(append([]string{"status", "-z", "--no-renames", "--ignore-submodules=none"}, flags...)...)
}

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
	left := Leftovers{}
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
	f, err := os.Open(filepath.Join(r.Dir, name))
	if err != nil {
		return "absent"
	}
	defer f.Close()
	sum := sha256.New()
	_, _ = io.Copy(sum, f) // What cannot be read has the same hash each time.
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

func (r Repo) isLeftover(left Leftovers, name string) bool {
	for name = path.Clean(name); name != "."; name = path.Dir(name) {
		if hash, ok := left[name]; ok {
			return hash == "" || hash == r.hash(name)
		}
	}
	return false
}

// pending lists the paths that differ from HEAD, but for leftovers, and those among them that
// the index does not have as they are.
func (r Repo) pending(left Leftovers) (all, unstaged []string, err error) {
	entries, err := r.status("--untracked-files=all")
	for _, entry := range entries {
		name := entry[3:]
		if r.isLeftover(left, name) {
			continue
		}
		all = append(all, name)
		if entry[1] != ' ' {
			unstaged = append(unstaged, name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), unstaged, err
}

// Uncommitted lists the work in a checkout that no commit holds.
func (r Repo) Uncommitted(left Leftovers) ([]string, error) {
	names, _, err := r.pending(left)
	return names, err
}

// Fingerprint changes whenever a checkout's commit or its uncommitted content does.
func (r Repo) Fingerprint(left Leftovers) (string, error) {
	head, err := r.Commit("HEAD")
	if err != nil {
		return "", err
	}
	names, err := r.Uncommitted(left)
	sum := sha256.New()
	fmt.Fprintln(sum, head)
	for _, name := range names {
		fmt.Fprintln(sum, name, r.hash(name))
	}
	return hex.EncodeToString(sum.Sum(nil)[:12]), err
}

// CommitAll commits everything in a worktree to branch, wherever HEAD has been moved to, and
// returns the branch's tip. Leftovers are kept as they are in the commit base.
func (r Repo) CommitAll(branch, base, message string, left Leftovers) (string, error) {
	if err := r.attach(branch); err != nil {
		return "", err
	}
	_, names, err := r.pending(left)
	if err == nil {
		err = r.index(names)
	}
	held := slices.DeleteFunc(slices.Collect(maps.Keys(left)), func(name string) bool { return !r.isLeftover(left, name) })
	if err == nil && len(held) > 0 {
		// The agent may have added leftovers to the index, or committed them.
		err = r.reading(strings.Join(held, "\x00")).run("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", base)
	}
	if err != nil {
		return "", err
	}
	same, err := r.test("diff-index", "--quiet", "--cached", "HEAD", "--")
	if err == nil && (!same || r.Merging()) {
		err = r.authored().reading(message).run("commit", "--quiet", "--cleanup=whitespace", "--file=-")
	}
	if err != nil {
		return "", err
	}
	return r.Commit("HEAD")
}

// index makes the index hold the named files as they are in the worktree.
func (r Repo) index(names []string) error {
	update := func(names []string, flags ...string) error {
		if len(names) == 0 {
			return nil
		}
		return r.reading(strings.Join(names, "\x00") + "\x00").run(slices.Concat([]string{"update-index", "-z"}, flags, []string{"--stdin"})...)
	}
	var gone, rest []string
	for _, name := range names {
		if r.beyondLink(name) {
			gone = append(gone, name)
		} else {
			rest = append(rest, name)
		}
	}
	if err := update(gone, "--force-remove"); err != nil {
		return err
	}
	return update(rest, "--add", "--remove", "--replace")
}

// beyondLink reports whether a link has replaced one of a file's directories. Git will not look at such a file.
func (r Repo) beyondLink(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(r.Dir, dir)); err == nil {
			return true
		}
	}
	return false
}

// attach brings branch to HEAD and HEAD back onto branch, touching no file.
func (r Repo) attach(branch string) error {
	if !IsWorktree(r.Dir) {
		// Git would look further up, and might find some other repository.
		return fmt.Errorf("%s is no longer a git worktree", r.Dir)
	}
	if head, _ := r.line("symbolic-ref", "--quiet", "HEAD"); head == Heads+branch {
		return nil
	}
	if err := r.run("update-ref", Heads+branch, "HEAD"); err != nil {
		return err
	}
	return r.run("symbolic-ref", "HEAD", Heads+branch)
}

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
