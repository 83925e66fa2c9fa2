package git

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// status lists the paths that differ from HEAD, each after two letters and a space: how the
// index differs, and how the file differs from that. A submodule with edits in it is listed too.
func (r Repo) status(flags ...string) ([]string, error) {
	return r.list(append([]string{"status", "-z", "--no-renames", "--ignore-submodules=none"}, flags...)...)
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

// Head returns a checkout's commit, and the work in it that no commit holds.
func (r Repo) Head(left Leftovers) (commit string, uncommitted []string, err error) {
	// This format begins with HEAD's commit, so a clean checkout takes just one call.
	entries, err := r.list("status", "-z", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=none", "--untracked-files=normal")
	if err != nil {
		return "", nil, err
	}
	commit = strings.TrimPrefix(entries[0], "# branch.oid ")
	if strings.HasPrefix(entries[len(entries)-1], "# ") {
		return commit, nil, nil
	}
	uncommitted, err = r.Uncommitted(left)
	return commit, uncommitted, err
}

// Fingerprint changes whenever a checkout's commit or its uncommitted content does.
func (r Repo) Fingerprint(left Leftovers) (string, error) {
	head, names, err := r.Head(left)
	sum := sha256.New()
	fmt.Fprintln(sum, head)
	for _, name := range names {
		fmt.Fprintln(sum, name, r.hash(name))
	}
	return hex.EncodeToString(sum.Sum(nil)[:12]), err
}

// Staged is what the index of a checkout has been made to hold.
type Staged struct {
	Changed []string // the paths that differ from the base
	isNew   bool     // it differs from HEAD

	// What no commit can carry. It has been left out, or stands as a link that leads nowhere.
	Clones       []string // repositories that were cloned into the checkout, and are no submodules
	Submodules   []string // submodules that hold work of their own
	InSubmodules []string // new files inside submodules, which may be only what a build has left
}

// Stage makes the index hold a checkout's files as they are, but for leftovers, which it holds as they
// are in the commit base. The files of a repository that was begun inside it count as its own.
func (r Repo) Stage(base string, left Leftovers) (Staged, error) {
	entered := map[string]bool{}
	for {
		staged, nested, err := r.stageOnce(base, left)
		nested = slices.DeleteFunc(nested, func(path string) bool { return entered[path] })
		if err != nil || len(nested) == 0 {
			return staged, err
		}
		for _, path := range nested {
			entered[path] = true
			if err := r.enter(path, base); err != nil {
				return staged, err
			}
		}
	}
}

// stageOnce also returns the nested repositories whose files git has passed over.
func (r Repo) stageOnce(base string, left Leftovers) (staged Staged, nested []string, err error) {
	pending, unstaged, err := r.pending(left)
	if err != nil {
		return staged, nil, err
	}
	var files, repositories []string
	for _, name := range unstaged {
		if dir, isRepository := strings.CutSuffix(name, "/"); isRepository {
			repositories = append(repositories, dir)
		} else {
			files = append(files, name)
		}
	}
	if err := cmp.Or(r.index(files), r.holdBack(left, base)); err != nil {
		return staged, nil, err
	}

	// Each entry is ":OLD-MODE NEW-MODE OLD-OBJECT NEW-OBJECT STATUS", and then a path.
	var changes []string
	var same bool
	var sameErr error
	SideBySide(
		func() {
			changes, err = r.list("diff-index", "-z", "--cached", "--raw", "--no-renames", "--ignore-submodules=none", base, "--")
		},
		func() { same, sameErr = r.test("diff-index", "--quiet", "--cached", "HEAD", "--") })
	if err := cmp.Or(err, sameErr); err != nil {
		return staged, nil, err
	}
	staged.isNew = !same
	links, err := r.submodules()
	if err != nil {
		return staged, nil, err
	}
	for change := range slices.Chunk(changes, 2) {
		about, path := strings.Fields(change[0]), change[1]
		staged.Changed = append(staged.Changed, path)
		isNewLink := about[1] == gitlink && about[0] != ":"+gitlink
		if isNewLink && links[path] == "" {
			repositories = append(repositories, path)
		}
	}
	for _, path := range repositories {
		if r.isCloneOfAnother(path) {
			staged.Clones = append(staged.Clones, path)
		} else {
			nested = append(nested, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(links)) {
		if !slices.Contains(pending, path) && !slices.Contains(staged.Changed, path) {
			continue
		}
		staged.InSubmodules = append(staged.InSubmodules, r.newFilesIn(path)...)
		commitInBase, _ := r.line("rev-parse", "--verify", "--quiet", base+":"+path) // A new one has none.
		if own, err := r.holdsOwnWork(path, commitInBase); err != nil {
			return staged, nil, err
		} else if own {
			staged.Submodules = append(staged.Submodules, path)
		}
	}
	return staged, nested, nil
}

// holdBack takes leftovers out of the index again, since the agent may have added or committed them.
func (r Repo) holdBack(left Leftovers, base string) error {
	held := slices.DeleteFunc(slices.Collect(maps.Keys(left)), func(name string) bool { return !r.isLeftover(left, name) })
	if len(held) == 0 {
		return nil
	}
	return r.reading(strings.Join(held, "\x00")).run("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", base)
}

// CommitStaged commits the index, unless there is nothing to commit and no merge to conclude.
func (r Repo) CommitStaged(staged Staged, message string, by Identity) error {
	if !staged.isNew && r.MergeHead() == "" {
		return nil
	}
	return r.withEnv(by.env...).reading(message).run("commit", "--quiet", "--cleanup=whitespace", "--file=-")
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

// Snapshot returns the tree that Stage would make. It uses a copy of the index, so it does not get
// in the way of an agent that is at work there.
func (r Repo) Snapshot(base string, left Leftovers) (string, error) {
	index := filepath.Join(adminDir(r.Dir), "index")
	info, err := os.Stat(index)
	if err != nil {
		return "", err
	}

	// The copy is kept inside the checkout, since git may be confined to that.
	dir, err := os.MkdirTemp(adminDir(r.Dir), "snapshot")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	copied := filepath.Join(dir, "index")

	// Git trusts an entry only if the file is older than the index, so the copy keeps its time.
	if err := cmp.Or(copyTree(adminDir(r.Dir), dir, "index"), os.Chtimes(copied, info.ModTime(), info.ModTime())); err != nil {
		return "", err
	}
	r = r.withEnv("GIT_INDEX_FILE=" + copied)
	if _, err := r.Stage(base, left); err != nil {
		return "", err
	}
	return r.line("write-tree")
}
