package markdown

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestItemsThatAreChecks(t *testing.T) {
	for command, items := range map[string][]string{
		"make": {"'make' passes", "'make' should pass", "'make' is green", "'make' exits with 0", "Tests pass: 'make'"},
		"go test ./...": {
			"'go test ./...'", "'go test ./...'.", "**'go test ./...'** ✅", "'$ go test ./...'", "Run 'go test ./...'", "'' go test ./... ''",
			"'go test ./...' MUST still pass.", "'go test ./...' exits with code 0", "'go test ./...' → exit 0", "'go test ./...' (passes)",
			"'go test ./...' runs without errors", "'go test ./...' succeeds with no failures", "'go test ./...' returns exit status zero",
			"Make sure that 'go test ./...' stays green", "AC-2: 'go test ./...' passes", "All unit tests pass ('go test ./...')",
			"Run 'go test ./...' and it passes", "'go test ./...' should exit with a zero status",
		},
		"./check.sh":             {"'./check.sh' should succeed"},
		"CI=1 npm test":          {"'CI=1 npm test'"},
		"! grep -r TODO src":     {"'! grep -r TODO src'"},
		"(cd web && npm test)":   {"'(cd web && npm test)'"},
		"[ -f out ]":             {"'[ -f out ]'"},
		"python3.12 -m unittest": {"'python3.12 -m unittest'"},
	} {
		for _, item := range items {
			got, notices := read(t, "Fix\nDone when\n- "+ticks(item))
			if !slices.Equal(listed(got.DoneWhen), []string{"$ " + command}) || notices != nil {
				t.Errorf("%s: got %q and %q", item, listed(got.DoneWhen), notices)
			}
		}
	}
}

func TestItemsThatStayStatements(t *testing.T) {
	for noticed, items := range map[bool][]string{
		true: {
			"'config.yaml'", "'pytest'", "'GET /users'", "'x = 1'", "'status: done'", "'parse(a, b)'", "'--format json'", "'curl <url>'", "'sum <file> fast'", "'n > 0'",
			"'import os'", "'src/a.go src/b.go'", "'make' passes twice", "'make test' fails", "'make test' should not pass", "'make test' exits with 1",
			"'make test' passes on Windows", "'make test' passes without warnings", "'git status' is clean", "'grep -c x f' returns 0",
			"'make test' passes?", "~~'make test' passes~~", "'make test' ❌", "'make a' or 'make b' passes", "Never run 'make deploy'",
			"The migration applies: 'db push --force'", "'make test' exits",
		},
		false: {"It is fast", "'config.yaml' has the key", "'TestLogin' should pass", "The tests in 'a_test.go' pass", "' passes"},
	} {
		for _, item := range items {
			got, notices := read(t, "Fix\nDone when\n- "+ticks(item))
			if !slices.Equal(listed(got.DoneWhen), []string{item}) || (notices != nil) != noticed {
				t.Errorf("%s: got %q and %q", item, listed(got.DoneWhen), notices)
			}
		}
	}
}

func fenced(language, script string) string {
	return "Fix\n## Verification\n- one\n```" + language + "\n" + script + "\n```"
}

func TestShellBlocks(t *testing.T) {
	for script, want := range map[string]struct {
		checks  []string
		inBrief bool
		notice  string
	}{
		"go vet ./...\n\ngo test ./... | tail;":  {checks: []string{"go vet ./...", "go test ./... | tail"}},
		"go test \\\n  -race &&\n  echo 'a\nb'":  {checks: []string{"go test \\\n  -race &&\n  echo 'a\nb'"}},
		"cd a && make\ncd b && make":             {checks: []string{"cd a && make", "cd b && make"}},
		"cd a\nmake":                             {checks: []string{"set -e\ncd a\nmake"}},
		"$ make \\\n> all\n$ make test":          {checks: []string{"make \\\nall", "make test"}},
		"# Fast.\nmake # all\necho '#'":          {checks: []string{"make", "echo '#'"}, inBrief: true},
		"$ make\nit's built\n$ make test\nok":    {checks: []string{"make", "make test"}, inBrief: true, notice: "4: only the exit status"},
		"curl <url>":                             {inBrief: true, notice: "4: this block is not run, because it is no script"},
		"sum <file> fast":                        {inBrief: true, notice: "4: this block is not run, because it is no script (at its own line 1:5: <file> is a placeholder)"},
		"grep -r old src # Should find nothing.": {inBrief: true, notice: "4: this block is not run, because the words near it"},
		strings.Repeat("(", 1<<20):               {inBrief: true, notice: "4: this block is not run, because it is over the limit"},
	} {
		got, notices := read(t, fenced("sh", script))
		if !reflect.DeepEqual(got.DoneWhen.Checks(), want.checks) || strings.Contains(got.Brief, script) != want.inBrief {
			t.Errorf("%.60q: got %q and %.60q", script, got.DoneWhen.Checks(), got.Brief)
		}
		wantNotice(t, notices, want.notice)
	}
}

// Each script is run by a real shell twice: with STEP as true it must pass, and with false it must fail.
func TestAFailingLineFailsItsBlock(t *testing.T) {
	for _, script := range []string{
		"STEP\ntrue",
		"STEP; true",
		"cd sub\nSTEP\ntest -f file",
		"cd sub && STEP && true\ntest -f file",
		"cd sub && STEP\ncd ../sub && test -f file",
		"export A='it'\"'\"s # why\nSTEP && true\ntest \"$A\" = \"it's\"",
		"A=1\n! { ! STEP; }\ntrue",
		"for n in 1 2; do\n  test $n = 2 || STEP\ndone",
		"(STEP; true)",
		"cat >made <<END && STEP\n# a\nEND\ngrep -q '# a' made",
		"$ cat >made <<END\n> a\n> END\n$ STEP\nno command\n$ grep -qx a made",
		"source sub/file\nSTEP\n[[ a == a ]]",
		"STEP &>/dev/null\ndiff <(echo a) <(echo a)",
	} {
		for _, language := range []string{"sh", "bash"} {
			for _, step := range []string{"true", "false"} {
				got, _ := read(t, fenced(language, strings.ReplaceAll(script, "STEP", step)))
				checks := got.DoneWhen.Checks()
				if len(checks) == 0 || allPass(t, checks) != (step == "true") {
					t.Errorf("%q as %s with %s: got %q", script, language, step, checks)
				}
			}
		}
	}
}

func allPass(t *testing.T, checks []string) bool {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "sub"), 0o700), os.WriteFile(filepath.Join(dir, "sub/file"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	return !slices.ContainsFunc(checks, func(check string) bool {
		sh := exec.Command("/bin/sh", "-c", check)
		sh.Dir = dir
		return sh.Run() != nil
	})
}
