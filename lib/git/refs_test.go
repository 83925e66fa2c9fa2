package git

import "testing"

func TestTipIsTheSameHoweverABranchIsStored(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		repo := emptyRepo(t, "--object-format="+format)
		first := repo.commit("a", "a\n")
		repo.git("branch", "packed")
		repo.git("pack-refs", "--all")
		second := repo.commit("a", "moved since it was packed\n")
		repo.git("branch", "dir/loose")
		repo.git("symbolic-ref", Heads+"alias", Heads+"packed")
		likeSecond := "-g" + second[:7] // Git describe names a commit so.
		repo.git("branch", "present"+likeSecond, first)
		linked := repo.worktree("linked", first)

		tips := map[string]string{
			"main": second, "packed": first, "alias": first, "dir/loose": second, "dir": "", "absent": "",
			"present" + likeSecond: first, "absent" + likeSecond: "",
		}
		for branch, want := range tips {
			for _, checkout := range []fixture{repo, linked} {
				if got, err := checkout.Tip(branch); got != want || err != nil {
					t.Errorf("%s: %s is at %q (%v), want %q", format, branch, got, err, want)
				}
			}
		}
		repo.clone(second).wantFile("a", "moved since it was packed\n")
	}
}
