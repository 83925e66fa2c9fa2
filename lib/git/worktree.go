package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"fleetkit/lib/stage"
)

func (r Repo) commonDir() (string, error) {
	return r.line("rev-parse", "--path-format=absolute", "--git-common-dir")
}

// Lock takes a lock that every home using this repository shares.
func (r Repo) Lock(ctx context.Context, name string) (*stage.Lock, error) {
	common, err := r.commonDir()
	if err != nil {
		return nil, err
	}
	return stage.Acquire(ctx, filepath.Join(common, "fleetkit-"+name+".lock"))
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
	if err := stage.MkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	err := r.amongWorktrees(func(r Repo) error {
		add := []string{"worktree", "add", "--quiet", "--no-checkout", "--force", "--force"}
		if _, err := os.Lstat(dir); err != nil && r.run(append(add, "-b", branch, dir, start)...) == nil {
			return nil
		}
		if err := r.removeWorktree(dir); err != nil {
			return err
		}
		if err := r.Unlock(dir, branch); err != nil {
			return err
		}
		if tip, err := r.Commit(Heads + branch); err != nil || tip == "" {
			return r.run(append(add, "-b", branch, dir, start)...)
		}
		return r.run(append(add, dir, branch)...)
	})
	if err != nil {
		return err
	}
	return At(dir).Reset("HEAD") // the slow part needs no lock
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
		if !strings.HasPrefix(entry.Name(), name) { // git adds a number to a name that is taken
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
	return stage.RemoveAll(dir)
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
		if err := stage.Remove(lock); err != nil {
			return err
		}
	}
	return nil
}

// Reset moves a checkout and its branch to a commit, discarding edits to tracked files.
func (r Repo) Reset(commit string) error { return r.run("reset", "--quiet", "--hard", commit) }

// Clone checks a commit out in a new repository that borrows r's objects, and shares none
// of its config, hooks or attributes. It has no remote to push to.
func (r Repo) Clone(dir, commit string) (Repo, error) {
	clone := At(dir)
	err := r.run("clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", r.Dir, dir)
	if err == nil {
		err = clone.run("config", "--remove-section", "remote.origin")
	}
	if err == nil {
		err = clone.run("checkout", "--quiet", "--detach", commit)
	}
	return clone, err
}
