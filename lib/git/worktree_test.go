package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (f fixture) wantWorktrees(want int) {
	f.t.Helper()
	list := f.git("worktree", "list", "--porcelain")
	if got := strings.Count("\n"+list, "\nworktree "); got != want {
		f.t.Errorf("git lists %d worktrees, want %d:\n%s", got, want, list)
	}
}

func TestWorktreesShareTheirRepository(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("fleet/one", base)
	if root, err := run.Root(); root != repo.Dir || err != nil {
		t.Errorf("the root is %q, %v", root, err)
	}
	if !run.Shares(repo.Repo) || run.Shares(repo.clone(base).Repo) {
		t.Error("Shares does not tell the repositories apart")
	}
	if !run.IsBorrowed() || !repo.clone(base).IsBorrowed() || repo.IsBorrowed() {
		t.Error("IsBorrowed does not tell a worktree or a clone from the main checkout")
	}
}

func TestRemoveWorktreeTakesADamagedOneAndNoOther(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	damaged := repo.worktree("work", base)
	damaged.must(os.Remove(damaged.path(".git")))
	unmounted := repo.worktree("users-own", base)
	unmounted.must(os.RemoveAll(unmounted.Dir))

	repo.must(repo.RemoveWorktree(damaged.Dir))
	if _, err := os.Stat(damaged.Dir); err == nil {
		t.Error("the directory is left")
	}
	repo.wantWorktrees(2)
	repo.wantAt("work", base)
}

func TestUnlockLetsGitWorkAgain(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("work", base)
	run.write("a", "work\n")
	run.must(os.WriteFile(filepath.Join(adminDir(run.Dir), "index.lock"), nil, 0o644))
	_, err := run.Stage(base, nil)
	wantError(t, err, "index.lock")

	repo.must(run.Unlock())
	repo.wantChanges(base, run.commitAll(base, nil), "M a")
}
