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

// Leftovers lists what is in a checkout now that is neither committed nor ignored.
func (r Repo) Leftovers() (Leftovers, error) {
	tracked, err := r.list("diff", "-z", "--name-only", "--no-renames", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	files, err := r.list("ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	dirs, err := r.list("ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	if err != nil {
		return nil, err
	}
	left := Leftovers{}
	for _, name := range tracked {
		left[name] = r.hash(name)
	}
	for _, dir := range dirs {
		// A small directory is listed file by file, so that work added to it is kept. A
		// large one holds installed packages, and more may be installed there.
		const large = 100
		first, _ := slices.BinarySearch(files, dir)
		end := first
		for end < len(files) && (files[end] == dir || strings.HasSuffix(dir, "/") && strings.HasPrefix(files[end], dir)) {
			end++
		}
		names := files[first:end]
		if len(names) > large {
			names = []string{dir}
		}
		for _, name := range names {
			left[strings.TrimSuffix(name, "/")] = ""
		}
	}
	return left, nil
}

func (r Repo) hash(name string) string {
	f, err := os.Open(filepath.Join(r.Dir, name))
	if err != nil {
		return "absent"
	}
	defer f.Close()
	sum := sha256.New()
	_, _ = io.Copy(sum, f) // what cannot be read hashes the same way each time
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

func (r Repo) unstaged(left Leftovers) ([]string, error) {
	names, err := r.list("ls-files", "-z", "--modified", "--others", "--exclude-standard")
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return r.isLeftover(left, name) }), err
}

// Uncommitted lists the files that CommitAll would commit.
func (r Repo) Uncommitted(left Leftovers) ([]string, error) {
	names, err := r.unstaged(left)
	if err != nil {
		return nil, err
	}
	staged, err := r.list("diff-index", "-z", "--cached", "--name-only", "HEAD", "--")
	return slices.Compact(slices.Sorted(slices.Values(append(names, staged...)))), err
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
	names, err := r.unstaged(left)
	if err == nil && len(names) > 0 {
		err = r.reading(strings.Join(names, "\x00")+"\x00").run("update-index", "-z", "--add", "--remove", "--replace", "--stdin")
	}
	held := slices.DeleteFunc(slices.Collect(maps.Keys(left)), func(name string) bool { return !r.isLeftover(left, name) })
	if err == nil && len(held) > 0 { // the agent may have added them itself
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

// attach brings branch to HEAD and HEAD back onto branch, touching no file.
func (r Repo) attach(branch string) error {
	if !IsWorktree(r.Dir) { // or git would look further up, and find some other repository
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
