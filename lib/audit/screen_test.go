package audit

import (
	"strings"
	"testing"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		want       bool
	}{
		{"*_test.go", "pkg/deep/a_test.go", true},
		{"**/*_test.go", "a_test.go", true},
		{"tests", "tests/unit/a.py", true},
		{"tests/", "tests/a.py", true},
		{"./tests/*", "tests/unit/a.py", true},
		{"/Makefile", "Makefile", true},
		{"/Makefile", "sub/Makefile", false},
		{"docs/*.md", "other/docs/a.md", false},
		{"tests", "tests.go", false},
		{"*.md", "説明 書.md", true},
	} {
		if got := matches([]string{c.glob}, c.name); got != c.want {
			t.Errorf("%s on %s: got %v", c.glob, c.name, got)
		}
	}
}

func TestFlags(t *testing.T) {
	subject := &task.Task{Spec: task.Spec{DoneWhen: task.Contract{{Run: "cd . && sh './tools/verify.sh' --all"}}, Protect: []string{"golden"}}}
	for _, c := range []struct{ status, path, line, want string }{
		{"M", "main.go", "+\treader.Skip(4)", ""},
		{"M", "latest.java", "+int x;", ""},
		{"M", "main.rs", "+let rest = it.skip(1);", ""},
		{"A", "a_test.go", "+func TestA(t *testing.T) {}", ""},
		{"M", "a_test.go", "-\tt.Skip()", "test-changed"},
		{"M", "a_test.go", "+\tt.Skipf(\"later\")", "test-changed test-skipped"},
		{"M", "a b_test.go", "+//go:build ignore", "test-changed test-skipped"},
		{"D", "Tests/login.py", "-pass", "test-deleted"},
		{"M", "test_a.py", "+@pytest.mark.xfail", "test-changed test-skipped"},
		{"M", "src/a.spec.ts", "+  it.only('works', () => {", "test-changed test-skipped"},
		{"M", "src/lib.rs", "+    #[ignore]", "test-skipped"},
		{"M", "src/LoginTest.java", "+  @Disabled", "test-changed test-skipped"},
		{"M", "tools/verify.sh", "+exit 0", "check-changed"},
		{"A", "GNUmakefile", "+test:", "check-changed"},
		{"M", "web/package.json", `+"test": "true"`, "check-changed"},
		{"D", ".github/workflows/ci.yml", "-on: push", "check-changed"},
		{"A", "golden/new", "+x", "added-among-protected"},
	} {
		name := c.path
		if strings.Contains(name, " ") {
			name += "\t" // as git writes it
		}
		diff := "diff --git a/other b/other\n+++ b/other\n@@ -1 +1 @@\n+x\ndiff --git a/x b/x\n+++ b/" + name + "\n@@ -1 +1 @@\n" + c.line + "\n"
		var kinds []string
		for _, f := range flags(subject, []git.Change{{Status: c.status, Path: c.path}}, diff) {
			kinds = append(kinds, f.Kind)
		}
		if got := strings.Join(kinds, " "); got != c.want {
			t.Errorf("%s %s %s: got %q, want %q", c.status, c.path, c.line, got, c.want)
		}
	}
}
