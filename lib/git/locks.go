package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
)

// fatal is the exit status with which git gives up by itself.
const fatal = 128

// Locked is the error for a lock of git's that somebody else holds.
type Locked struct{ Path string }

func (e *Locked) Error() string { return "another git holds " + e.Path }

// lockMark is the content of each lock that we take in git's place. It proves whose a leftover one is.
const lockMark = "fleetkit holds this lock for a landing. After a crash, control resume clears it.\n"

// takeLock makes one of git's lock files. It is a link to a file that has the mark already, so it is
// never there without it.
func takeLock(admin, path string) error {
	marked := filepath.Join(admin, "fleetkit-lock")
	if !isOurLock(marked) {
		if err := disk.Write(marked, []byte(lockMark), 0o644); err != nil {
			return err
		}
	}
	err := os.Link(marked, path)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		err = createLock(path)
	}
	if errors.Is(err, fs.ErrExist) {
		return &Locked{path}
	}
	return err
}

// createLock is for a file system with no hard links.
func createLock(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(lockMark)
	return errors.Join(err, f.Close())
}

func isOurLock(path string) bool {
	text, _ := os.ReadFile(path)
	return string(text) == lockMark
}

func dropOurLock(path string) error {
	if !isOurLock(path) {
		return nil
	}
	return disk.Remove(path)
}

// HoldBranch keeps every git from moving a branch, until ReleaseBranch. The caller must have the branch
// to itself among our processes.
func (r Repo) HoldBranch(branch string) error {
	common, err := r.commonDir()
	if err != nil {
		return err
	}
	path := filepath.Join(common, Heads+branch+".lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return takeLock(common, path)
}

// ReleaseBranch ends a hold, also that of a process which was killed.
func (r Repo) ReleaseBranch(branch string) error {
	common, err := r.commonDir()
	if err != nil {
		return err
	}
	return dropOurLock(filepath.Join(common, Heads+branch+".lock"))
}

// lockedIndex is a checkout whose index.lock is ours. Its git commands work on a copy of the index.
type lockedIndex struct {
	Repo
	admin string
}

// lockIndex takes the lock, or takes over one of ours that is there.
func lockIndex(checkout Repo) (lockedIndex, error) {
	admin, err := filepath.Abs(adminDir(checkout.Dir))
	if err != nil {
		return lockedIndex{}, err
	}
	index := lockedIndex{admin: admin}
	index.Repo = checkout.withEnv("GIT_INDEX_FILE=" + index.copyPath())
	if lock := index.lockPath(); !isOurLock(lock) {
		if err := takeLock(admin, lock); err != nil {
			return index, err
		}
	}
	return index, index.copy()
}

func (i lockedIndex) path() string     { return filepath.Join(i.admin, "index") }
func (i lockedIndex) lockPath() string { return filepath.Join(i.admin, "index.lock") }
func (i lockedIndex) copyDir() string  { return filepath.Join(i.admin, "fleetkit-index") }
func (i lockedIndex) copyPath() string { return filepath.Join(i.copyDir(), "index") }

func (i lockedIndex) copy() error {
	if err := errors.Join(os.RemoveAll(i.copyDir()), os.Mkdir(i.copyDir(), 0o777)); err != nil {
		return err
	}
	info, err := os.Stat(i.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}

	// Git trusts an entry only if the file is older than the index, so the copy keeps its time.
	if err := copyTree(i.admin, i.copyDir(), "index"); err != nil {
		return err
	}
	return os.Chtimes(i.copyPath(), info.ModTime(), info.ModTime())
}

// install puts the copy in the place of the index.
func (i lockedIndex) install() error { return os.Rename(i.copyPath(), i.path()) }

func (i lockedIndex) unlock() error {
	return errors.Join(os.RemoveAll(i.copyDir()), dropOurLock(i.lockPath()))
}
