package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"fleetkit/lib/disk"
)

func (r Repo) commonDir() (string, error) {
	// The top of an ordinary checkout is asked this many times for each task, and needs no process.
	dotGit := filepath.Join(r.Dir, ".git")
	if adminDir(r.Dir) == dotGit && filepath.IsAbs(dotGit) && r.hasAdminFile("HEAD") && !r.IsLinked() {
		return filepath.EvalSymlinks(dotGit)
	}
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

// RemoveWorktree deletes a checkout. If it is or was a linked worktree, r forgets it.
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
		if !strings.HasPrefix(entry.Name(), name) { // It may have been given a suffix.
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
