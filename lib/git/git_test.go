package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestMain keeps the user's and the system's git config, and any identity, away from the tests.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("HOME", "/no-home")
	os.Setenv("XDG_CONFIG_HOME", "/no-home")
	os.Exit(m.Run())
}

// fixture is a checkout whose methods fail the test on any error.
type fixture struct {
	Repo
	t *testing.T
}

// emptyRepo makes a repository with no commit, on the branch main.
func emptyRepo(t *testing.T, flags ...string) fixture {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := fixture{At(dir), t}
	f.must(err)
	f.git(append([]string{"init", "--quiet", "--initial-branch=main"}, flags...)...)
	f.git("config", "user.name", "Owner")
	f.git("config", "user.email", "owner@example.com")
	return f
}

// newRepo makes a repository whose one commit has the files a and b, and returns that commit too.
func newRepo(t *testing.T) (fixture, string) {
	t.Helper()
	f := emptyRepo(t)
	f.write("b", "b\n")
	return f, f.commit("a", "a\n")
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) git(args ...string) string {
	f.t.Helper()
	out, err := f.line(args...)
	f.must(err)
	return out
}

func (f fixture) path(name string) string { return filepath.Join(f.Dir, name) }

func (f fixture) write(name, text string) {
	f.t.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
}

// commit writes a file, commits all that is in the checkout, and returns the commit.
func (f fixture) commit(name, text string) string {
	f.t.Helper()
	f.write(name, text)
	f.git("add", "--all")
	f.git("commit", "--quiet", "--message=Write "+name)
	return f.git("rev-parse", "HEAD")
}

// worktree adds a worktree on a new branch.
func (f fixture) worktree(branch, start string) fixture {
	f.t.Helper()
	dir := filepath.Join(f.t.TempDir(), "run")
	f.git("worktree", "add", "--quiet", "-b", branch, dir, start)
	return fixture{At(dir), f.t}
}

func (f fixture) clone(commit string) fixture {
	f.t.Helper()
	clone, err := f.Clone(filepath.Join(f.t.TempDir(), "clone"), commit)
	f.must(err)
	return fixture{clone, f.t}
}

func (f fixture) wantFile(name, want string) {
	f.t.Helper()
	if got, err := os.ReadFile(f.path(name)); string(got) != want {
		f.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (f fixture) wantAt(rev, want string) {
	f.t.Helper()
	if got, err := f.Commit(rev); got != want || err != nil {
		f.t.Errorf("%s is %q (%v), want %q", rev, got, err, want)
	}
}

// wantChanges compares what differs between two commits with entries such as "M a".
func (f fixture) wantChanges(from, to string, want ...string) {
	f.t.Helper()
	changes, err := f.Changes(from, to)
	f.must(err)
	var got []string
	for _, c := range changes {
		got = append(got, c.Status+" "+c.Path)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("the changes are %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one that says %q", err, words)
	}
}

func TestAFailureHasGitsOwnWords(t *testing.T) {
	t.Parallel()
	_, err := At(filepath.Join(t.TempDir(), "absent")).Commit("HEAD")
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Verb != "cat-file" || failure.Exit != 128 {
		t.Errorf("got %#v", err)
	}
	wantError(t, err, "No such file or directory")
}

func TestTheCallersRepositoryIsIgnored(t *testing.T) {
	ours, head := newRepo(t)
	callers := emptyRepo(t)
	t.Setenv("GIT_DIR", callers.path(".git"))
	ours.wantAt("HEAD", head)
}

func TestRevisions(t *testing.T) {
	t.Parallel()
	repo, first := newRepo(t)
	second := repo.commit("a", "later\n")
	repo.git("tag", "--message=One", "v1", first)

	got, err := repo.Commits("main", "v1", "no such", "HEAD^{tree}", "--all")
	if want := []string{second, first, "", "", ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	_, err = repo.Commits("main\nv1")
	wantError(t, err, "is not a revision")

	for rev, want := range map[string]string{"HEAD": "main", "main": "main", "v1": "", first: ""} {
		if got, err := repo.Branch(rev); got != want || err != nil {
			t.Errorf("the branch of %s is %q (%v), want %q", rev, got, err, want)
		}
	}
	if has, err := repo.Contains(second, first); !has || err != nil {
		t.Errorf("a commit lacks its parent: %v", err)
	}
	if has, err := repo.Contains(first, second); has || err != nil {
		t.Errorf("a commit has its child: %v", err)
	}
	if _, err := repo.Contains(first, strings.Repeat("1", 40)); err == nil {
		t.Error("a missing commit passed for an answer")
	}
}

func TestTracked(t *testing.T) {
	t.Parallel()
	repo, _ := newRepo(t)
	repo.commit("gone/deep/file", "x\n")
	repo.must(os.RemoveAll(repo.path("gone")))
	repo.write("new", "")
	link := filepath.Join(t.TempDir(), "link")
	repo.must(os.Symlink(repo.Dir, link))
	noRepo := t.TempDir()
	repo.must(os.Mkdir(filepath.Join(noRepo, ".git"), 0o755))
	for path, want := range map[string]bool{
		filepath.Join(noRepo, "a"):  false,
		repo.path("a"):              true,
		repo.path("gone/deep/file"): true,
		filepath.Join(link, "a"):    true,
		repo.path("new"):            false,
		repo.path("*"):              false,
	} {
		if got, err := Tracked(path); got != want || err != nil {
			t.Errorf("Tracked(%s) is %v, %v", path, got, err)
		}
	}
}

func TestDiffShowsWhatAttributesAndConfigWouldHide(t *testing.T) {
	t.Parallel()
	repo, base := newRepo(t)
	repo.write(".git/info/attributes", "a -diff\nb diff=blank\n")
	repo.git("config", "diff.blank.textconv", "true")
	repo.git("config", "diff.external", "true")
	repo.git("config", "diff.noprefix", "true")
	repo.write("a", "hidden by an attribute\n")
	repo.write("b", "hidden by textconv\n")
	repo.write("image", "\x00\xff\xfe")
	head := repo.commit("text", "one NUL \x00 hides nothing\n")
	repo.git("replace", head, base)

	patch, err := repo.Diff(base, head)
	repo.must(err)
	for _, want := range []string{"+++ b/a\n", "+hidden by an attribute", "+hidden by textconv", "+++ b/image\n(binary content", "hides nothing"} {
		if !strings.Contains(patch, want) {
			t.Errorf("the patch lacks %q:\n%s", want, patch)
		}
	}
}
