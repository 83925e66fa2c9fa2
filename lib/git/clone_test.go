package git

import (
	"slices"
	"testing"
)

func TestACloneBehavesAsTheCheckoutDoes(t *testing.T) {
	t.Parallel()
	repo, first := newRepo(t)
	repo.commit("a", "later\n")
	repo.git("tag", "--annotate", "--message=One", "v1", first)
	repo.git("branch", "fleet/other")
	repo.write("uncommitted", "")
	repo.write(".git/info/attributes", "a filter=upper\n")
	repo.write(".git/hooks/post-commit", "")
	repo.git("config", "filter.upper.smudge", "tr a-z A-Z")
	repo.git("config", "filter.upper.clean", "tr A-Z a-z")
	repo.git("config", "protocol.file.allow", "never")
	const oddKey, oddValue = `odd.a "b\" =.c.d`, " one\t\"two\" \\n ; # \nthree "
	repo.git("config", oddKey, oddValue)

	clone := repo.clone(first)
	clone.wantAt("HEAD", first)
	clone.wantFile("a", "A\n")
	clone.wantAt("origin/main", repo.git("rev-parse", "main"))
	clone.wantAt("fleet/other", "")
	if dirty, err := clone.Dirty(); dirty || err != nil {
		t.Errorf("the clone is dirty: %v", err)
	}
	if dirty, _ := repo.Dirty(); !dirty {
		t.Error("an untracked file is not seen")
	}
	if got := clone.git("describe"); got != "v1" {
		t.Errorf("it is described as %q", got)
	}
	if got := clone.git("config", oddKey); got != oddValue {
		t.Errorf("a setting came through as %q", got)
	}
	if clone.hasAdminFile("hooks/post-commit") {
		t.Error("it has the hooks")
	}
}

func TestACloneOfAnotherHashOrDepth(t *testing.T) {
	t.Parallel()
	deep := emptyRepo(t, "--object-format=sha256")
	deep.commit("a", "first\n")
	head := deep.commit("a", "second\n")
	shallow := fixture{At(t.TempDir()), t}
	deep.git("clone", "--quiet", "--depth=1", "file://"+deep.Dir, shallow.Dir)

	clone := shallow.clone(head)
	clone.git("fsck")
	clone.write("a", "work\n")
	work := clone.commitAll(head, nil)
	shallow.must(shallow.Take(clone.Repo, work, head))
	shallow.wantChanges(head, work, "M a")
}

func TestOnlyWhatIsParticularToARepositoryIsInherited(t *testing.T) {
	t.Parallel()
	entry := func(scope, origin, section, value string) setting {
		return setting{scope: scope, origin: origin, section: section, variable: "x", value: value}
	}
	var got []string
	for _, s := range particular([]setting{
		entry("system", "etc", "user", "no"),
		entry("global", "home", "includeif", "no: it does not match"),
		entry("global", "home", "http", "no"),
		entry("global", "home", "includeif", "no"),
		entry("global", "work", "user", "conditional"),
		entry("global", "work", "core", "overridden"),
		entry("global", "home", "core", "overriding"),
		entry("global", "home", "alias", "no"),
		entry("local", "repo", "remote", "own"),
		entry("command", "", "user", "no"),
	}) {
		got = append(got, s.value)
	}
	if want := []string{"conditional", "overridden", "overriding", "own"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
