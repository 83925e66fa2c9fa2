package git

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

// cutShort begins a move of main that changes a, deletes b and adds two files, and stops where a kill could.
func cutShort(t *testing.T) (repo fixture, m *move, index lockedIndex) {
	repo, base := newRepo(t)
	work := repo.worktree("work", base)
	work.must(os.Remove(work.path("b")))
	work.write("dir/long", strings.Repeat("long\n", 2000))
	work.write("dir/short", "short\n")
	m = &move{Branch: "main", From: base, To: work.commit("a", "work\n"), Checkout: repo.Dir, repo: repo.Repo, common: repo.path(".git")}
	index, err := lockIndex(repo.Repo)
	repo.must(err)
	repo.must(m.writeDown())
	repo.must(index.run("read-tree", "-m", "-u", m.From, m.To))
	return repo, m, index
}

func (f fixture) wantStatus(want string) {
	f.t.Helper()
	if got := f.git("status", "--porcelain"); got != want {
		f.t.Errorf("the status is %q, want %q", got, want)
	}
	for _, lock := range []string{"index.lock", "HEAD.lock", "refs/heads/main.lock"} {
		if _, err := os.Lstat(f.path(".git/" + lock)); err == nil {
			f.t.Errorf("%s is left", lock)
		}
	}
}

func TestMendUndoesHalfWrittenFiles(t *testing.T) {
	t.Parallel()
	repo, m, _ := cutShort(t)
	repo.must(os.Truncate(repo.path("dir/long"), page))
	repo.must(os.Truncate(repo.path("a"), 0))
	repo.must(repo.Mend())
	repo.wantAt("main", m.From)
	repo.wantStatus("")
	repo.must(repo.Advance("main", m.From, m.To))
	repo.wantStatus("")
}

func TestMendFinishesOnceTheBranchHasMoved(t *testing.T) {
	t.Parallel()
	repo, m, index := cutShort(t)
	repo.must(m.updateRef(index.Repo))
	repo.must(repo.Mend())
	repo.wantAt("main", m.To)
	repo.wantStatus("")
}

func TestMendKeepsWhatAPersonHasDoneSince(t *testing.T) {
	t.Parallel()
	repo, _, _ := cutShort(t)
	repo.must(os.Remove(repo.path(".git/index.lock")))
	repo.write("c", "committed\n")
	repo.git("add", "c")
	repo.git("commit", "--quiet", "--message=Mine")
	repo.write("a", "wor")
	repo.write("dir/short", "mine\n")
	repo.must(repo.Mend())
	repo.wantStatus(" M a\n?? dir/")
	repo.wantFile("a", "wor")
	repo.wantFile("dir/short", "mine\n")
}

func TestMendRemovesOnlyTheLocksOfItsOwnGit(t *testing.T) {
	t.Parallel()
	repo, m, _ := cutShort(t)
	earlier := time.Now().Add(-time.Hour)
	repo.write(".git/refs/heads/main.lock", m.To+"\n")
	repo.write(".git/HEAD.lock", "")
	for _, name := range []string{"fleetkit-move.json", "refs/heads/main.lock"} {
		repo.must(os.Chtimes(repo.path(".git/"+name), earlier, earlier))
	}
	repo.must(repo.Mend())

	// The lock on HEAD was made long after the move.
	if locked, ok := errors.AsType[*Locked](repo.Advance("main", m.From, m.To)); !ok || locked.Path != repo.path(".git/HEAD.lock") {
		t.Errorf("it waits for %+v", locked)
	}
}

func TestAdvanceLeavesAnothersLockOnTheIndex(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	work := repo.worktree("work", base).commit("a", "work\n")
	repo.write(".git/index.lock", "")
	wantError(t, repo.Advance("main", base, work), "another git holds")
	repo.must(repo.Mend())
	repo.wantFile(".git/index.lock", "")
	repo.wantAt("main", base)
}

func TestAdvanceSwapsFilesAndDirectoriesUnlessOneIsNotCommitted(t *testing.T) {
	t.Parallel()
	repo, _ := newRepo(t)
	base := repo.commit("dir/file", "x\n")
	work := repo.worktree("work", base)
	work.git("rm", "-rq", "dir", "b")
	work.write("b/file", "x\n")
	swapped := work.commit("dir", "x\n")

	repo.write(".git/info/exclude", "ignored\n")
	repo.write("dir/ignored", "mine\n")
	wantError(t, repo.Advance("main", base, swapped), "would be overwritten")
	repo.must(os.Remove(repo.path("dir/ignored")))
	repo.must(repo.Advance("main", base, swapped))
	repo.wantStatus("")
}

func TestAdvanceReplacesAFileThatWasOnlyTouched(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	work := repo.worktree("work", base).commit("a", "work\n")
	earlier := time.Now().Add(-time.Hour)
	repo.must(os.Chtimes(repo.path("a"), earlier, earlier))
	repo.must(repo.Advance("main", base, work))
	repo.wantFile("a", "work\n")
	repo.wantStatus("")
}
