package git

import (
	"bytes"
	"strings"
	"testing"
)

func (f fixture) pack(commit string, others ...string) *bytes.Buffer {
	f.t.Helper()
	var pack bytes.Buffer
	f.must(f.Pack(&pack, commit, others))
	return &pack
}

func TestPacksCarryOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	from, first := newRepo(t)
	second := from.commit("a", "second\n")
	to := emptyRepo(t, "--bare")

	wantError(t, to.Unpack(from.pack(second, first), second), "is not whole")
	to.wantAt(takenRef, "")

	unknownHere := strings.Repeat("1", 40)
	to.must(to.Unpack(from.pack(first, unknownHere), first))
	tips, err := to.Tips()
	to.must(err)
	rest := from.pack(second, tips...)
	if whole := from.pack(second); rest.Len() >= whole.Len() {
		t.Errorf("the rest has %d bytes, and the whole %d", rest.Len(), whole.Len())
	}
	to.must(to.Unpack(rest, second))
	to.wantChanges(first, second, "M a")
}

func TestBadPacksAreRefused(t *testing.T) {
	t.Parallel()
	from, head := newRepo(t)
	wantError(t, from.Pack(new(bytes.Buffer), "absent", nil), "has no commit absent")

	cut := from.pack(head)
	cut.Truncate(cut.Len() / 2)
	to := emptyRepo(t)
	wantError(t, to.Unpack(cut, head), "index-pack")
	to.wantAt(head, "")
}

func TestTidyDeletesOnlyASpareBranch(t *testing.T) {
	t.Parallel()
	repo, first := newRepo(t)
	second := repo.commit("a", "second\n")
	repo.git("branch", "spare", first)
	repo.git("branch", "moved", second)
	repo.worktree("in-use", first)
	for branch, want := range map[string]string{"spare": "", "moved": second, "in-use": first} {
		repo.Tidy(branch, first)
		repo.wantAt(branch, want)
	}
}
