package git

import (
	"fmt"
	"os"
	"slices"
	"testing"
)

func (f fixture) commitAll(base string, left Leftovers) string {
	f.t.Helper()
	staged, err := f.Stage(base, left)
	f.must(err)
	f.must(f.CommitStaged(staged, "# Do the work\n", f.Identity()))
	tip, err := f.Commit("HEAD")
	f.must(err)
	return tip
}

func TestCommittingTakesEveryChange(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("work", base)
	if tip := run.commitAll(base, nil); tip != base {
		t.Errorf("with nothing to commit, the tip moved to %s", tip)
	}

	run.write("a", "edited\n")
	run.must(os.Remove(run.path("b")))
	run.write("b/inside", "")
	run.write("-odd *\nnäme", "")
	tip := run.commitAll(base, nil)
	repo.wantAt("work", tip)
	repo.wantChanges(base, tip, "A -odd *\nnäme", "M a", "D b", "A b/inside")
	if got := repo.git("log", "-1", "--format=%an: %s", tip); got != "Owner: # Do the work" {
		t.Errorf("the commit is %q", got)
	}

	run.must(os.RemoveAll(run.path("b")))
	run.must(os.Symlink(".", run.path("b")))
	repo.wantChanges(tip, run.commitAll(base, nil), "A b", "D b/inside")
}

func TestCommittingNeedsNoIdentityAndRunsNoHook(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("work", base)
	repo.git("config", "--remove-section", "user")
	repo.git("config", "user.useConfigOnly", "true")
	repo.git("config", "commit.gpgSign", "true")
	repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
	repo.must(os.Chmod(repo.path(".git/hooks/pre-commit"), 0o755))

	run.write("a", "edited\n")
	if author := repo.git("log", "-1", "--format=%an", run.commitAll(base, nil)); author != "fleetkit" {
		t.Errorf("the author is %q", author)
	}
}

// Git LFS is such a filter, and a commit that bypassed it would hold the large file itself.
func TestCommittingRunsCleanFilters(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("work", base)
	repo.write(".git/info/attributes", "large filter=upper\n")
	repo.git("config", "filter.upper.clean", "tr a-z A-Z")
	run.write("large", "content\n")
	if got := repo.git("cat-file", "blob", run.commitAll(base, nil)+":large"); got != "CONTENT" {
		t.Errorf("the commit holds %q", got)
	}
}

func TestStageTakesTheFilesOfARepositoryThatWasBegunInside(t *testing.T) {
	t.Parallel()
	repo, _ := newRepo(t)
	base := repo.commit(".gitignore", ".env\n")
	for _, dir := range []string{"unborn", "linked", "linked/deeper", "empty", "cloned"} {
		repo.git("init", "--quiet", dir)
	}
	for _, name := range []string{"unborn/file", "unborn/.env", "linked/file", "linked/deeper/file", "cloned/file"} {
		repo.write(name, "")
	}
	repo.git("-C", "linked", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--quiet", "--allow-empty", "--message=First")
	repo.git("add", "linked")
	repo.git("-C", "cloned", "remote", "add", "origin", "/srv/cloned")

	staged, err := repo.Stage(base, nil)
	repo.must(err)
	if want := []string{"linked/deeper/file", "linked/file", "unborn/file"}; !slices.Equal(staged.Changed, want) {
		t.Errorf("staged are %q, want %q", staged.Changed, want)
	}
	if !slices.Equal(staged.Clones, []string{"cloned"}) {
		t.Errorf("the clones are %q", staged.Clones)
	}
}

func TestLeftoversStayOutOfCommits(t *testing.T) {
	t.Parallel()
	repo, _ := newRepo(t)
	base := repo.commit(".gitignore", ".env\n")
	run := repo.worktree("work", base)
	run.write(".env", "secret\n")
	run.write("a", "changed by setup\n")
	run.write("b", "changed by setup\n")
	run.write("small/made", "")
	for i := range 101 {
		run.write(fmt.Sprint("packages/", i), "")
	}
	left, err := run.Leftovers()
	run.must(err)

	run.write(".gitignore", "")
	run.git("add", ".env", "a")
	run.write("b", "changed by the worker\n")
	run.write("small/work", "")
	run.write("packages/installed-later", "")
	names, err := run.Uncommitted(left)
	if want := []string{".gitignore", "b", "small/work"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("uncommitted are %q (%v), want %q", names, err, want)
	}
	repo.wantChanges(base, run.commitAll(base, left), "M .gitignore", "M b", "A small/work")
	run.wantFile(".env", "secret\n")
}

func TestFingerprintFollowsTheWorkAlone(t *testing.T) {
	t.Parallel()
	repo, _ := newRepo(t)
	left := Leftovers{"cache": ""}
	last, err := repo.Fingerprint(left)
	repo.must(err)
	wantChanged := func(want bool, after string) {
		t.Helper()
		now, err := repo.Fingerprint(left)
		repo.must(err)
		if changed := now != last; changed != want {
			t.Errorf("after %s, changed is %v", after, changed)
		}
		last = now
	}
	repo.git("commit", "--quiet", "--allow-empty", "--message=Empty")
	wantChanged(true, "a commit")
	repo.write("cache/file", "")
	wantChanged(false, "a leftover")
	repo.write("a", "one\n")
	wantChanged(true, "an edit")
	repo.write("a", "two\n")
	wantChanged(true, "another edit of the same file")
}

func TestSnapshotLeavesTheIndexAlone(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	repo.write("a", "edited\n")
	repo.write("new", "")
	repo.write("cache", "")
	repo.write(".git/index.lock", "")

	tree, err := repo.Snapshot(base, Leftovers{"cache": ""})
	repo.must(err)
	repo.wantChanges(base, tree, "M a", "A new")
	if staged := repo.git("diff", "--cached", "--name-only"); staged != "" {
		t.Errorf("it staged %q", staged)
	}
}
