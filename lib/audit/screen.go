package audit

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// brokenRule says what is wrong with a change whatever its content, and how to mend that.
func brokenRule(t *task.Task, changes []git.Change) (reason, fix string) {
	var protected []string
	for _, c := range changes {
		if c.Status != "A" && matches(t.Protected(), c.Path) {
			protected = append(protected, c.Path)
		}
	}
	// Without a run or a base there is no change, and the tree is audited as it stands.
	expectsChange := t.Kind != task.Scout && (t.Run.Branch != "" || t.Base != "")
	switch {
	case changesProjectFile(t, changes):
		return "it changes " + task.ProjectFile + ", which only a person may do",
			fmt.Sprintf("Leave %s as it is in commit %s, or absent if it is not there.", task.ProjectFile, t.Run.BaseCommit)
	case len(protected) > 0:
		return "it changes protected files: " + abridge(protected), fmt.Sprintf("Restore each file that matches %q as it is in commit %s.", t.Protected(), t.Run.BaseCommit)
	case t.Kind == task.Scout && len(changes) > 0:
		return "a scout is read-only, but it changed " + changes[0].Path, "Undo every change. Your answer is the report."
	case t.Kind == task.Scout && strings.TrimSpace(t.Run.Answer) == "":
		return "the scout gave no report", "Give the whole report as your answer."
	case expectsChange && len(changes) == 0:
		return "nothing was changed", "Make the change that the task asks for. Files that git ignores do not count."
	}
	return "", ""
}

// changesProjectFile counts an added file too: once landed, it would set the checks of later tasks.
// Work with no run may be a person's, who is free to give a repository its first such file.
func changesProjectFile(t *task.Task, changes []git.Change) bool {
	if t.Run.Branch == "" && t.Run.Project == nil {
		return false
	}
	return slices.ContainsFunc(changes, func(c git.Change) bool { return strings.EqualFold(c.Path, task.ProjectFile) })
}

func abridge(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// matches reads globs as .gitignore does: one without an inner slash matches at any depth, and
// a directory covers all that is in it.
func matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			glob = "**/" + glob
		}
		return doublestar.MatchUnvalidated(path.Join(strings.TrimPrefix(glob, "/"), "**"), name) ||
			doublestar.MatchUnvalidated(path.Clean(strings.TrimPrefix(glob, "/")), name)
	})
}

// The kinds of flag.
const (
	testChanged    = "test-changed"
	testDeleted    = "test-deleted"
	testSkipped    = "test-skipped"
	checkChanged   = "check-changed"
	addedProtected = "added-among-protected"
)

// Both lists are matched against a path as it is, and in lower case.
var (
	testFiles = strings.Fields(`test tests __tests__ spec specs testdata __snapshots__ e2e
		test_* test-* test.* tests.* *_test.* *_tests.* *-test.* *.test.* *.spec.* *_spec.* *Test{,s}.{java,kt,cs,php,swift,scala} *.bats *.t`)
	checkFiles = strings.Fields(`makefile gnumakefile *.mk justfile taskfile.y*ml rakefile cmakelists.txt package.json .npmrc
		pyproject.toml setup.cfg tox.ini pytest.ini noxfile.py conftest.py cargo.toml go.work pom.xml build.gradle* .rspec phpunit.xml*
		{jest,vitest,playwright,eslint}.config.* .mocharc* .eslintrc* tsconfig*.json .golangci.* .gitattributes
		.github/workflows .github/actions .gitlab-ci.yml .circleci .ci .buildkite .travis.yml jenkinsfile azure-pipelines.yml`)
)

// skipping finds the ways in which common frameworks turn a test off, or every test but one.
var skipping = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\b[tb]\.Skip(f|Now)?\(`, `go:build ignore`,
		`\b((it|test|describe|suite|context)\.(skip|only|todo|fixme)|[xf](it|describe|test))(\.each|[( ]([\x60"']|\)|$))`,
		`\b(pytest|mark|unittest)\.(skip|xfail|expectedFailure)`, `\bskipTest\(`, `^\+\s*skip( ["']|$)`,
		`#\[ignore`, `@(Disabled|Ignore)\b`, `\[Ignore\b`, `markTestSkipped`, `GTEST_SKIP`,
	}, "|"))
})

// flags picks out the changes that could make a check pass without the work being done. Each
// may be honest, so they are for the auditor to weigh.
func flags(t *task.Task, changes []git.Change, diff string) []task.Flag {
	namedByCommand := map[string]bool{}
	for _, command := range append(t.Contract().Checks(), t.SetupCommand()) {
		for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;&|()<>=", r) }) {
			namedByCommand[path.Clean(word)] = true
		}
	}
	skipped := newlySkipped(diff)
	var found []task.Flag
	for _, c := range changes {
		flag := func(kind string, raised bool) {
			if raised {
				found = append(found, task.Flag{Kind: kind, Path: c.Path, Routine: kind == testChanged || kind == addedProtected})
			}
		}
		among := func(globs []string) bool { return matches(globs, c.Path) || matches(globs, strings.ToLower(c.Path)) }
		isTest := c.Status != "A" && among(testFiles)
		flag(testDeleted, isTest && c.Status == "D")
		flag(testChanged, isTest && c.Status != "D")
		flag(testSkipped, skipped[c.Path])
		usedByCheck := c.Status != "A" && namedByCommand[c.Path]
		flag(checkChanged, usedByCheck || among(checkFiles))
		flag(addedProtected, c.Status == "A" && matches(t.Protected(), c.Path))
	}
	return found
}

// newlySkipped returns the files to which a diff adds a line that turns a test off.
func newlySkipped(diff string) map[string]bool {
	files := map[string]bool{}
	for file := range strings.SplitSeq(diff, "\ndiff --git ") {
		head, hunks, _ := strings.Cut(file, "\n@@")
		_, name, _ := strings.Cut(strings.TrimSuffix(head, "\t"), "\n+++ ")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		for line := range strings.Lines(hunks) {
			if line[0] == '+' && skipping().MatchString(strings.TrimSpace(line)) {
				files[strings.TrimPrefix(name, "b/")] = true
				break
			}
		}
	}
	return files
}
