package git

import (
	"errors"
	"slices"
	"testing"
)

func wantConflict(t *testing.T, err error, files ...string) {
	t.Helper()
	if conflict, ok := errors.AsType[*Conflict](err); !ok || !slices.Equal(conflict.Files, files) {
		t.Errorf("got %v, want a conflict in %q", err, files)
	}
}

func TestMergeInACloneAndTakeTheResult(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	work := repo.worktree("work", base).commit("a", "work\n")
	moved := repo.commit("b", "moved\n")

	clone := repo.clone(moved)
	merged, err := clone.Merge(work, "Merge the work", repo.Repo)
	repo.must(err)
	repo.wantAt(merged, "")
	repo.must(repo.Take(clone.Repo, merged, moved))
	want := "Owner Owner " + moved + " " + work
	if got := repo.git("log", "-1", "--format=%an %cn %P", merged); got != want {
		t.Errorf("the merge is %q, want %q", got, want)
	}
	repo.wantAt("main", moved)
}

func TestAConflictLastsUntilItsMarkersAreGone(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("work", base)
	run.commit("a", "ours\n")
	theirs := repo.commit("a", "theirs\n")

	_, err := run.Merge(theirs, "Merge", repo.Repo)
	wantConflict(t, err, "a")
	if run.MergeHead() != theirs {
		t.Error("the worktree is not in mid-merge")
	}
	wantConflict(t, repo.Unsettled(run.commitAll(base, nil), theirs), "a")

	run.write("a", "both\n")
	settled := run.commitAll(base, nil)
	repo.must(repo.Unsettled(settled, theirs))
	if has, _ := repo.Contains(settled, theirs); !has || run.HalfDone() != "" {
		t.Error("the merge was not concluded")
	}
}

func TestAMergeThatFailsOtherwiseIsNoConflict(t *testing.T) {
	t.Parallel()
	repo, _ := newRepo(t)
	_, err := repo.Merge("no-such-commit", "Merge", repo.Repo)
	if _, ok := errors.AsType[*Error](err); !ok {
		t.Errorf("got %#v", err)
	}
}

func TestAdvanceMovesTheCheckoutAndKeepsItsEdits(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	run := repo.worktree("work", base)
	work := run.commit("a", "work\n")
	repo.git("config", "branch.main.mergeOptions", "--squash")
	repo.write("b", "the user's edit\n")

	repo.must(run.Advance("main", base, work))
	repo.wantAt("main", work)
	repo.wantFile("a", "work\n")
	repo.wantFile("b", "the user's edit\n")
}

func TestAdvanceMakesAndMovesABranchWithNoCheckout(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	next := repo.commit("a", "next\n")
	wantError(t, repo.Advance("other", base, next), "other is no branch")
	repo.must(repo.Advance("other", "", base))
	if err := repo.Advance("other", "", next); !errors.Is(err, ErrMoved) {
		t.Errorf("making a branch that exists gave %v", err)
	}
	repo.must(repo.Advance("other", base, next))
	repo.wantAt("other", next)
}

func TestAdvanceOverwritesNothing(t *testing.T) {
	t.Parallel()
	for kind, name := range map[string]string{"edited": "a", "untracked": "new", "ignored": "secret"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			repo, base := newRepo(t)
			work := repo.worktree("work", base).commit(name, "work\n")
			repo.git("config", "merge.autoStash", "true")
			repo.write(".git/info/exclude", "secret\n")
			repo.write(name, "the user's\n")

			wantError(t, repo.Advance("main", base, work), "would be overwritten")
			repo.wantAt("main", base)
			repo.wantFile(name, "the user's\n")
		})
	}
}

func TestAdvanceRefusesABranchThatHasMoved(t *testing.T) {
	t.Parallel()
	repo, first := newRepo(t)
	seen := repo.commit("b", "to be dropped\n")
	work := repo.worktree("work", seen).commit("a", "work\n")
	later := repo.commit("c", "")
	for direction, now := range map[string]string{"on": later, "back": first} {
		repo.must(repo.Reset(now))
		if err := repo.Advance("main", seen, work); !errors.Is(err, ErrMoved) {
			t.Errorf("after main went %s: %v", direction, err)
		}
		repo.wantAt("main", now)
	}
}

func TestAdvanceRefusesABranchInMidRebase(t *testing.T) {
	t.Parallel()
	repo, first := newRepo(t)
	seen := repo.commit("b", "next\n")
	work := repo.worktree("work", seen).commit("a", "work\n")
	wantError(t, repo.run("rebase", "--exec", "false", first), "execution failed")

	wantError(t, repo.Advance("main", seen, work), "main is being rebased")
	repo.wantAt("main", seen)
}

func TestAbsorbed(t *testing.T) {
	t.Parallel()
	repo, _ := newRepo(t)
	base := repo.commit("list", "1\n2\n3\n")
	run := repo.worktree("work", base)
	run.commit("list", "1\n2\n3\n4\n")
	work := run.commit("list", "1\n2\n3\n4\n5\n")
	other := repo.commit("list", "0\n1\n2\n3\n")
	squashedOnOther := repo.commit("list", "0\n1\n2\n3\n4\n5\n")
	repo.must(repo.Reset(base))
	half := repo.commit("list", "1\n2\n3\n4\n")
	rebased := repo.commit("list", "1\n2\n3\n4\n5\n")

	for _, c := range []struct {
		name, target string
		want         bool
	}{
		{"a descendant", run.commit("a", "later\n"), true},
		{"the same files", rebased, true},
		{"a squash on other work", squashedOnOther, true},
		{"the base", base, false},
		{"other work", other, false},
		{"half of the work", half, false},
		{"another history", repo.git("commit-tree", "-m", "Root", base+"^{tree}"), false},
	} {
		if got, err := repo.Absorbed(c.target, work); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", c.name, got, err)
		}
	}
}
