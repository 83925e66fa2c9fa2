package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fleetkit/lib/disk"
)

func (r Repo) commonDir() (string, error) {
	return r.line("rev-parse", "--path-format=absolute", "--git-common-dir")
}

// Root returns the directory that stands for the whole repository: its main checkout, or
// itself if it is bare. Symbolic links in it are resolved.
func (r Repo) Root() (string, error) {
	common, err := r.commonDir()
	return strings.TrimSuffix(common, "/.git"), err
}

// Shares reports whether two checkouts are of one repository.
func (r Repo) Shares(other Repo) bool {
	if r.Dir == other.Dir {
		return true
	}
	ours, _ := r.commonDir()
	theirs, err := other.commonDir()
	return err == nil && ours == theirs
}

// Lock takes a lock that every home using this repository shares.
func (r Repo) Lock(ctx context.Context, name string) (*disk.Lock, error) {
	common, err := r.commonDir()
	if err != nil {
		return nil, err
	}
	return disk.Acquire(ctx, filepath.Join(common, "fleetkit-"+name+".lock"))
}

// amongWorktrees runs fn while no worktree is being made or removed. Git commands that look
// at the other worktrees die when they meet one that is half there.
func (r Repo) amongWorktrees(fn func(Repo) error) error {
	lock, err := r.Lock(context.Background(), "worktrees")
	if err != nil {
		return err
	}
	defer lock.Release()
	return fn(r.Holding(lock))
}

// adminDir returns where git keeps a linked worktree's HEAD and index, or "".
func adminDir(worktree string) string {
	link, _ := os.ReadFile(filepath.Join(worktree, ".git"))
	dir := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	if dir == "" || filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(worktree, dir)
}

// IsWorktree reports whether dir is a linked worktree that has been checked out in full.
// The index is the last thing that AddWorktree writes.
func IsWorktree(dir string) bool {
	admin := adminDir(dir)
	_, err := os.Stat(filepath.Join(admin, "index"))
	return admin != "" && err == nil
}

// AddWorktree checks branch out in dir, first creating it at start if it does not exist.
// It replaces whatever an interrupted call left there.
func (r Repo) AddWorktree(dir, branch, start string) error {
	common, err := r.commonDir()
	if err != nil {
		return err
	}
	// On the first call, there is no directory yet and the branch can be created.
	_, err = os.Lstat(dir)
	firstCall := err != nil && r.createBranch(branch, start) == nil
	if !firstCall {
		if err := r.clearEarlierTry(dir, branch, start); err != nil {
			return err
		}
	}
	if err := disk.MkdirAll(dir); err != nil {
		return err
	}
	if _, noReftable := os.Stat(filepath.Join(common, "reftable")); noReftable != nil {
		err = link(common, dir, branch)
	} else {
		// With reftables, HEAD is not a plain file that link could write.
		err = r.amongWorktrees(func(r Repo) error { return r.run("worktree", "add", "--quiet", "--no-checkout", dir, branch) })
	}
	if err != nil {
		return err
	}
	return At(dir).Reset("HEAD")
}

// createBranch fails if the branch exists.
func (r Repo) createBranch(branch, start string) error {
	return r.run("update-ref", Heads+branch, start, "")
}

// clearEarlierTry removes what an earlier AddWorktree left, but for the branch, which may hold
// work. It creates the branch if that is missing.
func (r Repo) clearEarlierTry(dir, branch, start string) error {
	if err := errors.Join(r.RemoveWorktree(dir), r.Unlock(dir, branch)); err != nil {
		return err
	}
	tip, err := r.Commit(Heads + branch)
	if err != nil || tip != "" {
		return err
	}
	return r.createBranch(branch, start)
}

// link makes dir a worktree by writing the files that gitrepository-layout(5) describes.
// "git worktree add" would first read every other worktree, which takes most of a second
// once there are ten thousand, and could not run beside another of itself.
func link(common, dir, branch string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(dir))
	name := fmt.Sprintf("%s-%x", filepath.Base(dir), sum[:4]) // Another home may use the same id.
	admin := filepath.Join(common, "worktrees", name)
	draft := filepath.Join(common, "fleetkit-"+name)
	err = errors.Join(os.MkdirAll(draft, 0o777), os.MkdirAll(filepath.Dir(admin), 0o777), os.RemoveAll(admin))
	for path, line := range map[string]string{
		filepath.Join(dir, ".git"):        "gitdir: " + admin,
		filepath.Join(draft, "gitdir"):    filepath.Join(dir, ".git"),
		filepath.Join(draft, "commondir"): "../..",
		filepath.Join(draft, "HEAD"):      "ref: " + Heads + branch,
	} {
		err = errors.Join(err, os.WriteFile(path, []byte(line+"\n"), 0o666))
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, admin) // One rename, so that git never meets half of it.
}

// RemoveWorktree deletes a worktree and all that is in it.
func (r Repo) RemoveWorktree(dir string) error {
	return r.amongWorktrees(func(r Repo) error { return r.removeWorktree(dir) })
}

// removeWorktree does by hand what "git worktree remove" refuses to do for a damaged one.
// "git worktree prune" is no help: it would also forget the user's own unmounted worktrees.
func (r Repo) removeWorktree(dir string) error {
	common, err := r.commonDir()
	if err != nil {
		return err
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(dir))
	name := filepath.Base(dir)
	admins, _ := os.ReadDir(filepath.Join(common, "worktrees"))
	for _, entry := range admins {
		if !strings.HasPrefix(entry.Name(), name) { // Both link and git may add a suffix to the name.
			continue
		}
		admin := filepath.Join(common, "worktrees", entry.Name())
		back, _ := os.ReadFile(filepath.Join(admin, "gitdir"))
		if admin == adminDir(dir) || strings.TrimSpace(string(back)) == filepath.Join(parent, name, ".git") {
			if err := os.RemoveAll(admin); err != nil {
				return err
			}
		}
	}
	return disk.RemoveAll(dir)
}

// Unlock removes the lock files that a killed git leaves on a worktree and its branch. The
// caller must know that nothing is working there.
func (r Repo) Unlock(dir, branch string) error {
	common, err := r.commonDir()
	if err != nil {
		return err
	}
	locks := []string{filepath.Join(common, Heads, branch+".lock")}
	if admin := adminDir(dir); admin != "" {
		locks = append(locks, filepath.Join(admin, "index.lock"), filepath.Join(admin, "HEAD.lock"))
	}
	for _, lock := range locks {
		if err := disk.Remove(lock); err != nil {
			return err
		}
	}
	return nil
}

// Reset moves a checkout and its branch to a commit, discarding edits to tracked files.
func (r Repo) Reset(commit string) error { return r.run("reset", "--quiet", "--hard", commit) }
