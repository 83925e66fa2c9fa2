package git

import (
	"fmt"
	"strings"
	"testing"
)

// A ref whose object is missing stops any call that reads every ref, as those of a fetch do.
func TestTakingWorkReadsNoRefOfAnotherRun(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	clone := repo.clone(base)
	work := clone.commit("a", "work\n")
	repo.write(".git/refs/heads/fleet/other", strings.Repeat("1", len(base))+"\n")

	repo.must(repo.Take(clone.Repo, work, base))
	repo.must(repo.ForceBranch("fleet/t", work))
	repo.wantAt("fleet/t", work)
	wantError(t, repo.ForceBranch("main", work), "main")
	repo.wantAt("main", base)
}

func TestOnlyManyObjectsAreTakenAsAPack(t *testing.T) {
	t.Parallel()
	for files, want := range map[int]string{1: "packs: 0", 100: "packs: 1"} {
		repo, base := newRepo(t)
		clone := repo.clone(base)
		for n := range files {
			clone.write(fmt.Sprint("file", n), fmt.Sprintln(n))
		}
		repo.must(repo.Take(clone.Repo, clone.commitAll(base, nil), base))
		if got := repo.git("count-objects", "-v"); !strings.Contains(got, want) {
			t.Errorf("after %d files there is %q, want %q", files, got, want)
		}
	}
}

func TestWorkThatIsNotWholeIsNotTaken(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	clone := repo.clone(base)
	clone.commit("a", "first\n")
	second := clone.commit("a", "second\n")
	clone.write(".git/shallow", second+"\n")
	wantError(t, repo.Take(clone.Repo, second, base), "rev-list")
	wantError(t, repo.Take(clone.Repo, strings.Repeat("1", len(base)), base), "pack-objects")
}
