package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Heads is the prefix of a branch's full name.
const Heads = "refs/heads/"

// Commits returns the commit that each revision names, or "" where it names none.
func (r Repo) Commits(revs ...string) ([]string, error) {
	var query strings.Builder
	for _, rev := range revs {
		if strings.Contains(rev, "\n") {
			return nil, fmt.Errorf("%q is not a revision", rev)
		}
		query.WriteString(rev + "^{commit}\n")
	}
	out, err := r.reading(query.String()).line("cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	commits := strings.Split(out, "\n")
	for i, commit := range commits {
		if strings.Contains(commit, " ") { // "REV missing" or "REV ambiguous"
			commits[i] = ""
		}
	}
	return commits, nil
}

// Commit is Commits for one revision.
func (r Repo) Commit(rev string) (string, error) {
	commits, err := r.Commits(rev)
	if err != nil {
		return "", err
	}
	return commits[0], nil
}

// Branch returns the local branch that rev names, or "" if it names none.
func (r Repo) Branch(rev string) (string, error) {
	name, err := r.line("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev)
	if branch, ok := strings.CutPrefix(name, Heads); ok {
		return branch, err
	}
	return "", err
}

// Contains reports whether ancestor is commit or comes before it.
func (r Repo) Contains(commit, ancestor string) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	return r.test("merge-base", "--is-ancestor", ancestor, commit)
}

// MergeBase returns the latest commit that two commits share.
func (r Repo) MergeBase(a, b string) (string, error) { return r.line("merge-base", a, b) }

// DeleteBranch deletes a branch that may be gone already.
func (r Repo) DeleteBranch(branch string) error { return r.run("update-ref", "-d", Heads+branch) }

// Dirty reports whether a checkout holds anything that is neither committed nor ignored, but for the given paths.
func (r Repo) Dirty(except ...string) (bool, error) {
	entries, err := r.list("status", "-z", "--no-renames", "--untracked-files=normal")
	counts := func(entry string) bool { return !slices.Contains(except, entry[3:]) }
	return slices.ContainsFunc(entries, counts), err
}

// Unclean lists what makes a checkout Dirty. A directory that is untracked as a whole ends in a slash.
func (r Repo) Unclean() ([]string, error) {
	entries, err := r.status("--untracked-files=normal")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry[3:]
	}
	return names, err
}

// Unignored lists the files of a checkout that are tracked, or would be after "git add".
func (r Repo) Unignored() ([]string, error) {
	return r.list("ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// Tracked reports whether a repository tracks the file at path, which need not exist. Git
// is run only where there is a repository.
func Tracked(path string) (bool, error) {
	// Resolve the links in as much of the path as exists.
	parent, name := filepath.Dir(path), filepath.Base(path)
	dir, err := filepath.EvalSymlinks(parent)
	for err != nil {
		name = filepath.Join(filepath.Base(parent), name)
		parent = filepath.Dir(parent)
		dir, err = filepath.EvalSymlinks(parent)
	}
	for top := dir; ; top = filepath.Dir(top) {
		if hasGitDir(top) {
			files, err := At(top).list("ls-files", "-z", "--", filepath.Join(dir, name))
			return len(files) > 0, err
		}
		if top == filepath.Dir(top) {
			return false, nil
		}
	}
}

// hasGitDir reports whether dir has a .git that git would take for one: a file, or a directory with
// a HEAD. Codex's sandbox makes an empty .git wherever it may write, /tmp included.
func hasGitDir(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	}
	return err == nil
}
