package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// A flag that holds work for a person is marked with "!".
func TestTestFlags(t *testing.T) {
	checks := task.Contract{{Run: "cd . && CI=1 sh -e './tools/verify.sh' --all"}, {Run: "grep -q x README || python3 test_b.py"}, {Run: "sh app.sh | grep hi"}}
	subject := &task.Task{Spec: task.Spec{DoneWhen: checks, Protect: []string{"golden"}}}
	for _, c := range []struct{ status, path, line, want string }{
		{"M", "main.go", "+\treader.Skip(4)", ""},
		{"M", "latest.java", "+int x;", ""},
		{"M", "main.rs", "+let rest = it.skip(1);", ""},
		{"A", "a_test.go", "+func TestA(t *testing.T) {}", ""},
		{"M", "a_test.go", "-\tt.Skip()", "test-changed"},
		{"M", "a_test.go", "+\tt.Skipf(\"later\")", "test-changed test-skipped!"},
		{"M", "a b_test.go", "+//go:build ignore", "test-changed test-skipped!"},
		{"D", "Tests/login.py", "-pass", "test-deleted!"},
		{"M", "test_a.py", "+@pytest.mark.xfail", "test-changed test-skipped!"},
		{"M", "src/a.spec.ts", "+  it.only('works', () => {", "test-changed test-skipped!"},
		{"M", "src/lib.rs", "+    #[ignore]", "test-skipped!"},
		{"M", "src/LoginTest.java", "+  @Disabled", "test-changed test-skipped!"},
		{"M", "tools/verify.sh", "+exit 0", "check-changed!"},
		{"M", "README", "+x", "check-changed"},
		{"M", "app.sh", "+echo hi", "check-changed"},
		{"M", "test_b.py", "+def test_more(): pass", "test-changed check-changed"},
		{"A", "GNUmakefile", "+test:", "check-changed!"},
		{"A", ".gitleaksignore", "+a:b:1", "check-changed!"},
		{"M", "web/package.json", `+"test": "true"`, "check-changed!"},
		{"A", "node_modules/a/package.json", "+{}", ""},
		{"D", ".github/workflows/ci.yml", "-on: push", "check-changed!"},
		{"M", "docs/spec/api.md", "+Call t.Skip() to skip.", ""},
		{"D", "docs/test-plan.md", "-x", ""},
		{"M", "tests/README.md", "+x", ""},
		{"M", "README.md", "+key gitleaks:allow", "test-skipped!"},
		{"D", "testdata/golden/README.md", "-x", "test-deleted!"},
		{"M", "tests/expected.md", "+x", "test-changed"},
		{"M", "a_test.go", "-func TestA(t *testing.T) {", "test-deleted! test-changed"},
		{"M", "test_a.py", "-    async def test_a(self):", "test-deleted! test-changed"},
		{"M", "a.test.js", "-  it('works', () => {", "test-deleted! test-changed"},
		{"M", "src/lib.rs", "-    #[tokio::test]", "test-deleted!"},
		{"M", "src/lib.rs", "+    #[test]", ""},
		{"M", "run.sh", `-test "$a" = b`, ""},
		{"M", "util.py", "-def testable(x):", ""},
		{"A", "golden/new", "+x", "added-among-protected"},
	} {
		var kinds []string
		work := change{edits: []git.Edit{{Change: git.Change{Status: c.status, Path: c.path}}}}
		line := []byte(c.line + "\n")
		diff := patch{skips: map[string]bool{c.path: turnsTestOff(c.path, line)}, testsGained: map[string]int{c.path: testsGained(c.path, line)}}
		for _, f := range work.testFlags(subject, &diff) {
			kinds = append(kinds, f.Kind+map[bool]string{false: "!"}[f.Routine])
		}
		if got := strings.Join(kinds, " "); got != c.want {
			t.Errorf("%s %s %s: got %q, want %q", c.status, c.path, c.line, got, c.want)
		}
	}
}

func TestEveryWayToSkipHasAHint(t *testing.T) {
	for _, line := range []string{
		"b.SkipNow()", "test.todo('a')", "test.fixme('a')", "xit('a')", "fit('a')", "xdescribe('a')", "fdescribe('a')", "xtest('a')", "ftest('a')",
		"@unittest.expectedFailure", "self.skipTest()", "skip", "@Ignore", "[Ignore]", "$this->markTestSkipped()", "GTEST_SKIP()", "key // gitleaks:allow",
	} {
		if !turnsTestOff("a", []byte("+"+line+"\n")) {
			t.Errorf("%s is missed", line)
		}
	}
}

func TestLeavesTree(t *testing.T) {
	for target, want := range map[string]bool{
		"c": false, "../x": false, "./../x": false, "..": false, "../.github": false,
		"../../x": true, "/etc/passwd": true, "../.git/config": true, "link/../x": true,
	} {
		if leavesTree("a/b", target) != want {
			t.Errorf("%s: want %v", target, want)
		}
	}
}

func TestAbridgedFlagsStillHold(t *testing.T) {
	var all []task.Flag
	for i := range maxFlags + 3 {
		all = append(all, task.Flag{Kind: checkChanged, Path: fmt.Sprint(i), Routine: i != maxFlags+1})
	}
	want := append(all[:maxFlags:maxFlags], task.Flag{Kind: checkChanged, Detail: "and 3 more"})
	if got := abridgeFlags(all); !slices.Equal(got, want) {
		t.Errorf("got %v", got[maxFlags:])
	}
}

func TestRanNoTest(t *testing.T) {
	for output, want := range map[string]bool{
		"ok  \tcalc\t0.002s [no tests to run]\n?   \tcalc/cmd\t[no test files]\n": true,
		"ok  \tcalc\t0.002s [no tests to run]\nok  \tcalc/sum\t0.002s\n":          false,
		"testing: warning: no tests to run\nPASS\nok  \tcalc\t0.002s\n":           true,
		"PASS\nok  \tcalc\t0.002s\n":                                              false,
		"running 0 tests\n\nrunning 0 tests\n":                                    true,
		"running 10 tests\n\nrunning 0 tests\n":                                   false,
		"Ran 0 tests in 0.000s\n\nOK\n":                                           true,
		"":                                                                        false,
	} {
		if ranNoTest(task.Check{Output: output}) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}
