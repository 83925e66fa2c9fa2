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

func TestGitTakesOurWorktreesForItsOwn(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("fleet/one", base)
	namesake := repo.worktree("fleet/two", base)
	repo.git("worktree", "prune")
	repo.wantWorktrees(3)
	run.wantFile("a", "a\n")
	if root, err := run.Root(); root != repo.Dir || err != nil {
		t.Errorf("the root is %q, %v", root, err)
	}
	if !run.Shares(namesake.Repo) || run.Shares(emptyRepo(t).Repo) {
		t.Error("Shares does not tell the repositories apart")
	}
	if !IsWorktree(run.Dir) || IsWorktree(repo.Dir) {
		t.Error("IsWorktree does not tell a linked worktree from the main one")
	}
	repo.git("worktree", "remove", run.Dir)
	repo.wantWorktrees(2)
}

func TestAddWorktreeReplacesAnInterruptedOneAndKeepsItsBranch(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("work", base)
	work := run.commit("a", "work\n")
	run.must(os.Remove(filepath.Join(adminDir(run.Dir), "index")))
	repo.write(".git/refs/heads/work.lock", "")
	if IsWorktree(run.Dir) {
		t.Error("half a worktree passes for a whole one")
	}

	repo.must(repo.AddWorktree(run.Dir, "work", base))
	run.wantAt("HEAD", work)
	run.wantFile("a", "work\n")
	repo.wantWorktrees(2)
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
	_, err := run.CommitAll("work", base, "Work", nil)
	wantError(t, err, "index.lock")

	repo.must(repo.Unlock(run.Dir, "work"))
	repo.wantChanges(base, run.commitAll(base, nil), "M a")
}
