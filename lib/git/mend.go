package git

import (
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

// Mend clears away what an Advance that was cut short has left. The files that it was writing are
// brought into line with the checkout's HEAD, wherever that is by now: so the move is finished if the
// branch had moved, and is undone if not. A file that a person has edited since stays as it is.
func (r Repo) Mend() error {
	return r.amongWorktrees(func(r Repo) error {
		common, err := r.commonDir()
		if err != nil {
			return err
		}
		return r.mend(common)
	})
}

// mend needs the lock that Advance and its git processes hold, which proves that those have ended.
func (r Repo) mend(common string) error {
	text, err := os.ReadFile(movePath(common))
	if err == nil {
		m := move{repo: r, common: common}
		if err := json.Unmarshal(text, &m); err != nil {
			return fmt.Errorf("%s is damaged (%w); see that git status is as it should be, and delete that file", movePath(common), err)
		}
		err = m.mend()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, admin := range adminDirs(common) {
		if err := (lockedIndex{admin: admin}).unlock(); err != nil {
			return err
		}
	}
	return nil
}

func (m *move) mend() error {
	if err := m.dropRefLocks(); err != nil {
		return err
	}
	if m.Checkout != "" && hasGitDir(m.Checkout) {
		if err := m.mendFiles(); err != nil {
			return err
		}
	}
	return disk.Remove(movePath(m.common))
}

const (
	// lockWindow is how soon after its start git update-ref has taken its locks.
	lockWindow = 3 * time.Second
	// lockLife is longer than a living git keeps a lock on a ref.
	lockLife = time.Second
	// clockSlack is for file systems whose clock is coarser than ours.
	clockSlack = 20 * time.Millisecond
)

// dropRefLocks removes the locks of the move's own git update-ref, which cannot carry our mark. None was
// there before the move. One is that git's if it was made as that git ran, holds nothing but the move's
// commit, and has no living owner to take it away.
func (m *move) dropRefLocks() error {
	note, err := os.Stat(movePath(m.common))
	if err != nil {
		return err
	}
	isOurs := func(path string) bool {
		info, err := os.Stat(path)
		if err != nil {
			return false
		}
		text, _ := os.ReadFile(path)
		after := info.ModTime().Sub(note.ModTime())
		return after > -clockSlack && after < lockWindow && strings.HasPrefix(m.To+"\n", string(text))
	}
	for _, path := range m.refLocks() {
		if !isOurs(path) {
			continue
		}
		time.Sleep(min(lockLife, time.Until(note.ModTime().Add(lockWindow+lockLife))))
		if isOurs(path) {
			err = errors.Join(err, disk.Remove(path))
		}
	}
	return err
}

func (m *move) mendFiles() error {
	index, err := lockIndex(At(m.Checkout).Holding(m.repo.lock))
	if err != nil {
		return err
	}

	// If the commit has been collected since, then a person has long had the checkout back.
	if known, err := index.Commits(m.From, m.To); err != nil || slices.Contains(known, "") {
		return err
	}
	changes, err := index.Changes(m.From, m.To)
	if err != nil {
		return err
	}
	var paths []string
	for _, c := range changes {
		if index.holdsOnly(c.Path, m.From, m.To, "HEAD") {
			paths = append(paths, c.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := index.restore(paths); err != nil {
		return err
	}
	return index.install()
}

// page is the least that a write which is cut short leaves out of a file, or leaves in it.
const page = 4096

// holdsOnly reports whether nothing would be lost with what a checkout has at a path: there is no file,
// or it is as one of the commits has it, or is as much of that as a killed git had written.
func (r Repo) holdsOnly(path string, commits ...string) bool {
	file := filepath.Join(r.Dir, path)
	info, err := os.Lstat(file)
	if err != nil || info.IsDir() || r.beyondLink(path) {
		return true
	}
	content, err := os.Readlink(file)
	if err != nil {
		data, err := os.ReadFile(file)
		if err != nil {
			return false
		}
		content = string(data)
	}
	return slices.ContainsFunc(commits, func(commit string) bool {
		whole, err := r.output("cat-file", "--filters", commit+":"+path)
		return err == nil && (content == whole || (len(content)%page == 0 && strings.HasPrefix(whole, content)))
	})
}

// restore makes the index and the files at some paths be as HEAD has them.
func (r Repo) restore(paths []string) error {
	for _, path := range paths {
		if r.beyondLink(path) {
			continue
		}

		// A directory goes only when it is empty, as those that git has just made are.
		for path != "." {
			if err := os.Remove(filepath.Join(r.Dir, path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				break
			}
			path = filepath.Dir(path)
			if info, err := os.Lstat(filepath.Join(r.Dir, path)); err == nil && !info.IsDir() {
				break
			}
		}
	}
	err := r.reading(strings.Join(paths, "\x00")).run("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD")
	if err != nil {
		return err
	}

	// This leaves out what a sparse checkout does without.
	missing, err := r.list("ls-files", "-z", "--deleted")
	missing = slices.DeleteFunc(missing, func(path string) bool { return !slices.Contains(paths, path) })
	if err != nil || len(missing) == 0 {
		return err
	}
	return r.reading(strings.Join(missing, "\x00")).run("checkout-index", "--index", "-z", "--stdin")
}
