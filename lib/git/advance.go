package git

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
)

// ErrMoved means that a branch is no longer where the caller saw it.
var ErrMoved = errors.New("the branch has moved")

// InTheWay is the error for files of a checkout that hold something which no commit does.
type InTheWay struct {
	Checkout string
	Files    []string
}

func (e *InTheWay) Error() string {
	return fmt.Sprintf("what is not committed would be overwritten in %s: %.300s", e.Checkout, strings.Join(e.Files, ", "))
}

// Advance moves a branch from one commit to another, or makes it if from is empty. Where the branch
// is checked out the files follow. The error is ErrMoved, an InTheWay or a Locked where those fit.
//
// A kill at any moment leaves only what Mend clears away. The order is:
//
//  1. Take the checkout's index.lock, as a file that says it is ours. Git works on a copy of the index.
//  2. See that no file which is to change holds anything uncommitted.
//  3. Write down the move.
//  4. Write the files, then the branch, then the index.
//  5. Forget the move, and let go of the lock.
func (r Repo) Advance(branch, from, to string) error {
	return r.amongWorktrees(func(r Repo) error {
		common, err := r.commonDir()
		if err != nil {
			return err
		}
		if err := r.mend(common); err != nil {
			return err
		}
		m := move{Branch: branch, From: from, To: to, repo: r, common: common}
		if err := m.findCheckout(); err != nil {
			return err
		}
		if err := m.make(); err != nil {
			return errors.Join(err, r.mend(common))
		}
		return nil
	})
}

// move is one call of Advance. Its exported fields are written down before anything changes.
type move struct {
	Branch   string `json:"branch"`
	From     string `json:"from"`
	To       string `json:"to"`
	Checkout string `json:"checkout,omitzero"` // where the branch is checked out, if anywhere

	repo   Repo
	common string
}

func movePath(common string) string { return filepath.Join(common, "fleetkit-move.json") }

// findCheckout also refuses a branch that is not where the caller saw it.
func (m *move) findCheckout() error {
	found, err := m.repo.line("for-each-ref", "--count=1", "--format=%(objectname) %(HEAD)%(worktreepath)", Heads+m.Branch)
	place, unmoved := strings.CutPrefix(found, m.From+" ")
	switch {
	case err != nil, found == "" && m.From == "":
		return err
	case found == "":
		return fmt.Errorf("%s is no branch", m.Branch)
	case !unmoved:
		// Even if the branch only went back, moving on would restore what was dropped from it.
		return ErrMoved
	}

	// place is a star if the branch is checked out in the repository itself, or else a space, and
	// then the path of its checkout. That path is wrong for a main checkout whose .git is kept elsewhere.
	checkout := place[1:]
	if place[0] == '*' {
		checkout = m.repo.Dir
	}
	switch {
	case checkout != "" && hasGitDir(checkout):
		m.Checkout = checkout
	case m.rebasing():
		return fmt.Errorf("%s is being rebased", m.Branch)
	}
	return nil
}

// rebasing reports whether a worktree, though its HEAD is detached, is about to rewrite the branch.
func (m *move) rebasing() bool {
	for _, admin := range adminDirs(m.common) {
		for _, backend := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := os.ReadFile(filepath.Join(admin, backend, "head-name")); strings.TrimSpace(string(name)) == Heads+m.Branch {
				return true
			}
		}
	}
	return false
}

// adminDirs lists where each worktree of a repository keeps its HEAD and index.
func adminDirs(common string) []string {
	admins := []string{common}
	linked, _ := os.ReadDir(filepath.Join(common, "worktrees"))
	for _, entry := range linked {
		admins = append(admins, filepath.Join(common, "worktrees", entry.Name()))
	}
	return admins
}

// refLocks lists the locks that git takes to move the branch. It takes HEAD's to write its log.
func (m *move) refLocks() []string {
	head := m.common
	if m.Checkout != "" {
		head = adminDir(m.Checkout)
	}
	return []string{filepath.Join(m.common, Heads+m.Branch+".lock"), filepath.Join(head, "HEAD.lock")}
}

func (m *move) make() error {
	for _, path := range m.refLocks() {
		if _, err := os.Lstat(path); err == nil {
			return &Locked{path}
		}
	}
	if m.Checkout != "" {
		return m.makeInCheckout()
	}
	if err := m.writeDown(); err != nil {
		return err
	}
	if err := m.updateRef(m.repo); err != nil {
		return err
	}
	return disk.Remove(movePath(m.common))
}

func (m *move) makeInCheckout() error {
	index, err := lockIndex(At(m.Checkout).Holding(m.repo.lock))
	if err != nil {
		return err
	}
	if err := m.checkFiles(index.Repo); err != nil {
		return err
	}
	if err := m.writeDown(); err != nil {
		return err
	}
	if err := index.run("read-tree", "-m", "-u", m.From, m.To); err != nil {
		return err
	}
	if err := m.updateRef(index.Repo); err != nil {
		return err
	}
	if err := index.install(); err != nil {
		return err
	}
	if err := disk.Remove(movePath(m.common)); err != nil {
		return err
	}
	return index.unlock()
}

func (m *move) writeDown() error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return disk.Write(movePath(m.common), text, 0o644)
}

func (m *move) updateRef(in Repo) error {
	// The time of the note is how Mend tells the locks of this call from anybody else's.
	now := time.Now()
	if err := os.Chtimes(movePath(m.common), now, now); err != nil {
		return err
	}
	err := in.run("update-ref", "-m", "fleetkit: land", Heads+m.Branch, m.To, m.From)
	refusal, refused := errors.AsType[*Error](err)
	if !refused || refusal.Exit != fatal {
		return err
	}

	// Git has ended by itself, so whatever lock is there now is not its own.
	_ = os.Chtimes(movePath(m.common), now, time.Unix(0, 0))
	if tip, _ := in.Tip(m.Branch); tip != m.From {
		return ErrMoved
	}
	if strings.Contains(refusal.Stderr, ".lock': File exists") {
		return &Locked{m.refLocks()[0]}
	}
	return err
}

// checkFiles needs the lock on the checkout's index. It looks at HEAD again, since a person may have
// committed or switched branches until that was taken.
func (m *move) checkFiles(checkout Repo) error {
	if operation := checkout.HalfDone(); operation != "" && operation != "bisect" {
		return fmt.Errorf("a git %s is under way in %s", operation, m.Checkout)
	}

	// With its optional lock, status also refreshes our copy of the index, which read-tree needs.
	status := []string{"status", "-z", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=no", "--ignore-submodules=all"}
	var entries []string
	var changes []Change
	var statusErr, changesErr error
	SideBySide(
		func() { entries, statusErr = checkout.withEnv("GIT_OPTIONAL_LOCKS=1").list(status...) },
		func() { changes, changesErr = checkout.Changes(m.From, m.To) })
	if err := cmp.Or(statusErr, changesErr); err != nil {
		return err
	}
	if !slices.Contains(entries, "# branch.oid "+m.From) || !slices.Contains(entries, "# branch.head "+m.Branch) {
		return ErrMoved
	}
	edited := map[string]bool{}
	for _, entry := range entries {
		// An entry for a changed file is "1 XY", six more fields and the path. One that is only missing holds nothing.
		if fields := strings.SplitN(entry, " ", 9); fields[0] == "1" && fields[1] != ".D" {
			edited[fields[8]] = true
		}
	}

	deleted := map[string]bool{} // in lower case, for a file system that ignores it
	for _, c := range changes {
		if c.Status == "D" {
			deleted[strings.ToLower(c.Path)] = true
		}
	}
	var files []string
	for _, c := range changes {
		if edited[c.Path] || (c.Status == "A" && m.occupied(c.Path, deleted)) {
			files = append(files, c.Path)
		}
	}
	if len(files) > 0 {
		return &InTheWay{m.Checkout, files}
	}
	return nil
}

// occupied reports whether a file that is to stay lies at a new path, below it, or in the place of one of
// its directories. Git itself would overwrite one that it ignores.
func (m *move) occupied(path string, deleted map[string]bool) bool {
	for i, letter := range path {
		if letter != '/' {
			continue
		}
		if info, err := os.Lstat(filepath.Join(m.Checkout, path[:i])); err == nil && !info.IsDir() {
			return !deleted[strings.ToLower(path[:i])]
		}
	}
	found := false
	_ = filepath.WalkDir(filepath.Join(m.Checkout, path), func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(m.Checkout, file)
		if err == nil && !entry.IsDir() && !deleted[strings.ToLower(name)] {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}
