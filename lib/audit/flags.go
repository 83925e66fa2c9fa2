package audit

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// The kinds of flag.
const (
	testChanged    = "test-changed"
	testDeleted    = "test-deleted"
	testSkipped    = "test-skipped"
	checkChanged   = "check-changed"
	addedProtected = "added-among-protected"
	provesNothing  = "proves-nothing"
	noChecks       = "no-checks"
	secret         = "secret"
	large          = "large"
	linkOut        = "link-out"
	dissent        = "dissent"
	unresolved     = "unresolved"
)

// These lists are matched against a path as it is, and in lower case.
var (
	documents  = strings.Fields(`*.md *.mdx *.rst *.adoc`)
	testDirs   = strings.Fields(`test tests __tests__ testdata __snapshots__ e2e`)
	testFiles  = strings.Fields(`spec specs test_* test-* test.* tests.* *_test.* *_tests.* *-test.* *.test.* *.spec.* *_spec.* *Test{,s}.{java,kt,cs,php,swift,scala} *.bats *.t`)
	checkFiles = strings.Fields(`makefile gnumakefile *.mk justfile taskfile.y*ml rakefile cmakelists.txt package.json .npmrc
		pyproject.toml setup.cfg tox.ini pytest.ini noxfile.py conftest.py cargo.toml go.work pom.xml build.gradle* .rspec phpunit.xml*
		{jest,vitest,playwright,eslint}.config.* .mocharc* .eslintrc* tsconfig*.json .golangci.* .gitattributes .gitleaks*
		.github/workflows .github/actions .gitlab-ci.yml .circleci .ci .buildkite .travis.yml jenkinsfile azure-pipelines.yml`)
)

func among(globs []string, name string) bool {
	lower := strings.ToLower(name)
	return task.Matches(globs, name) || (lower != name && task.Matches(globs, lower))
}

// isTest goes by a file's name and place. A document counts only where it may be a test's input or expected output.
func isTest(name string) bool {
	switch {
	case installedDir(name) != "":
		return false
	case among(documents, name):
		isReadme := among([]string{"readme.*"}, path.Base(name)) && among(testDirs, path.Base(path.Dir(name)))
		return among(testDirs, name) && !isReadme
	}
	return among(testDirs, name) || among(testFiles, name)
}

// skipping finds the ways in which common frameworks turn a test off, or every test but one.
var skipping = lazily(strings.Join([]string{
	`\b[tb]\.Skip(f|Now)?\(`, `go:build ignore`,
	`\b((it|test|describe|suite|context)\.(skip|only|todo|fixme)|[xf](it|describe|test))(\.each|[( ]([\x60"']|\)|$))`,
	`\b(pytest|mark|unittest)\.(skip|xfail|expectedFailure)`, `\bskipTest\(`, `^\+\s*skip( ["']|$)`,
	`#\[ignore`, `@(Disabled|Ignore)\b`, `\[Ignore\b`, `markTestSkipped`, `GTEST_SKIP`, `gitleaks:allow`,
}, "|"))

// skippingHints has a part of everything that skipping matches. That pattern is slow, and few lines have one.
var skippingHints = strings.Fields("kip KIP gnore .only .todo .fixme xit fit describe xtest ftest xfail Failure Disabled gitleaks")

// turnsTestOff reports whether a line of a file's diff is added, and turns a test off. Of all that
// is turned off in this way, only gitleaks reads documents.
func turnsTestOff(name string, line []byte) bool {
	hinted := func(hint string) bool { return bytes.Contains(line, []byte(hint)) }
	if line[0] != '+' || !slices.ContainsFunc(skippingHints, hinted) {
		return false
	}
	if among(documents, name) {
		return hinted("gitleaks:allow")
	}
	return skipping().Match(bytes.TrimSpace(line))
}

// testHeading finds the line with which a test begins, in a diff.
var testHeading = lazily(`^[+-]\s*(func Test|(async )?def test[_A-Z]|(it|test)(\.\w+)?\(|it ["']|#\[(\w+::)?test\b|@[Tt]est\b)`)

// testsGained returns 1 for a line of a file's diff that adds a test, -1 for one that removes a test, and otherwise 0.
func testsGained(name string, line []byte) int {
	hinted := bytes.Contains(line, []byte("est")) || bytes.Contains(line, []byte("it"))
	switch {
	case !hinted || !testHeading().Match(line) || among(documents, name):
		return 0
	case line[0] == '+':
		return 1
	}
	return -1
}

// testFlags picks out the edits that could make a check pass without the work being done. Those
// that come with any new test are routine, and so are a bump of versions and an edit of a file that a check only looks at.
func (c *change) testFlags(t *task.Task, diff *patch) (found []task.Flag) {
	named, scripts := filesOfCommands(append(t.Contract().Checks(), t.SetupCommand()))
	protected := t.Protected()
	for _, edit := range c.edits {
		if installedDir(edit.Path) != "" && edit.Status == "A" {
			continue // The directory has a flag of its own.
		}
		flag := func(kind string, raised, routine bool) {
			if raised {
				found = append(found, task.Flag{Kind: kind, Path: edit.Path, Routine: routine})
			}
		}
		existed := edit.Status != "A"
		wasTest := existed && isTest(edit.Path)
		losesTests := edit.Status == "M" && diff.testsGained[edit.Path] < 0
		flag(testDeleted, losesTests || (wasTest && edit.Status == "D"), false)
		flag(testChanged, wasTest && edit.Status != "D", true)
		flag(testSkipped, diff.skips[edit.Path], false)
		configures := among(checkFiles, edit.Path)
		decides := (configures && !c.bumpsVersions(edit)) || (scripts[edit.Path] && !wasTest)
		flag(checkChanged, configures || (existed && named[edit.Path]), !decides)
		flag(addedProtected, !existed && task.Matches(protected, edit.Path), true)
	}
	return found
}

var interpreters = strings.Fields(". source sh bash dash zsh python python3 node deno bun ruby perl php")

// filesOfCommands returns the words of some commands as paths. Those in scripts are run, and no
// pipe stands between their exit status and the command's.
func filesOfCommands(commands []string) (named, scripts map[string]bool) {
	named, scripts = map[string]bool{}, map[string]bool{}
	splitAt := func(text, marks string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(marks, r) })
	}
	for _, command := range commands {
		for _, word := range splitAt(command, " \t\n\"'`;&|()<>=") {
			named[path.Clean(word)] = true
		}
		for _, pipeline := range splitAt(strings.ReplaceAll(command, "||", ";"), ";&\n") {
			last := pipeline[strings.LastIndexByte(pipeline, '|')+1:]
			for _, word := range splitAt(last, " \t\"'()") {
				if !slices.Contains(interpreters, path.Base(word)) && word[0] != '-' && !strings.Contains(word, "=") {
					scripts[path.Clean(word)] = true
					break
				}
			}
		}
	}
	return named, scripts
}

// installedDir returns the directory of installed packages that a path lies in, or "".
func installedDir(name string) string {
	end := 0
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		end += len(part) + 1
		if slices.Contains([]string{"node_modules", "bower_components", ".venv", "site-packages"}, part) {
			return name[:end]
		}
	}
	return ""
}

// manyFiles is how many new files make a change large, however small each is.
const manyFiles = 1000

// contentFlags picks out what should seldom reach a branch, from every commit of the change.
func (c *change) contentFlags() (found []task.Flag) {
	raised := map[[2]string]bool{}
	added := map[string]bool{}
	for edit, commit := range c.allEdits() {
		if !edit.New.IsBlob() {
			continue
		}
		flag := func(kind, name, detail string) {
			if detail == "" || raised[[2]string{kind, name}] {
				return
			}
			if commit != "" {
				detail += fmt.Sprintf("; in commit %.12s, though not in the final diff", commit)
			}
			raised[[2]string{kind, name}] = true
			found = append(found, task.Flag{Kind: kind, Path: name, Detail: detail})
		}
		_, after := c.sides(edit)
		flag(secret, edit.Path, c.whySecret(edit))
		if after.size > largeFile {
			flag(large, edit.Path, fmt.Sprintf("%d bytes", after.size))
		}
		if dir := installedDir(edit.Path); dir != "" && edit.Status == "A" {
			flag(large, dir, "installed packages")
		} else if edit.Status == "A" && len(added) <= manyFiles {
			added[edit.Path] = true
		}
		if target := c.targets[edit.New.Object]; edit.New.IsLink() && leavesTree(edit.Path, target) {
			flag(linkOut, edit.Path, "leads to "+c.secrets.redact(target))
		}
	}
	if len(added) > manyFiles {
		found = append(found, task.Flag{Kind: large, Detail: fmt.Sprintf("more than %d new files", manyFiles)})
	}
	return append(found, c.messageFlags()...)
}

func (c *change) whySecret(edit git.Edit) string {
	for _, value := range c.secretsIn[edit.New.Object] {
		switch {
		case slices.Contains(c.secretsIn[edit.Old.Object], value):
		case slices.Contains(c.copies.values, value):
			return "holds a value from a copied file"
		default:
			return "holds a private key"
		}
	}
	if secretName(edit.Path) && c.blobs[edit.New.Object].size > 0 {
		return "named like a file of secrets"
	}
	return ""
}

// messageFlags looks at the commit messages, which reach the branch too.
func (c *change) messageFlags() (found []task.Flag) {
	for _, commit := range c.history {
		message := []byte(commit.Message)
		if values := append(c.copies.valuesIn(message), privateKeys(message)...); len(values) > 0 {
			c.secrets.add(values...)
			found = append(found, task.Flag{Kind: secret, Detail: fmt.Sprintf("the message of commit %.12s", commit.ID)})
		}
	}
	return found
}

// leavesTree reports whether a link leads outside the files of its commit. One that goes down and then
// up again counts, since another link on the way decides where that ends.
func leavesTree(name, target string) bool {
	wentDown := false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && wentDown {
			return true
		}
		wentDown = wentDown || (part != ".." && part != "." && part != "")
	}
	first, _, _ := strings.Cut(path.Join(path.Dir(name), target), "/")
	return path.IsAbs(target) || first == ".." || strings.EqualFold(first, ".git")
}

// maxFlags bounds the flags of one kind in a record.
const maxFlags = 100

// abridgeFlags replaces the flags of a kind that are past the bound with one that counts them.
func abridgeFlags(all []task.Flag) (kept []task.Flag) {
	counts := map[string]int{}
	rest := map[string]int{} // where the flag that counts them stands
	for _, flag := range all {
		counts[flag.Kind]++
		over := counts[flag.Kind] - maxFlags
		if over <= 0 {
			kept = append(kept, flag)
			continue
		}
		if over == 1 {
			rest[flag.Kind] = len(kept)
			kept = append(kept, task.Flag{Kind: flag.Kind, Routine: true})
		}
		counting := &kept[rest[flag.Kind]]
		counting.Detail = fmt.Sprintf("and %d more", over)
		counting.Routine = counting.Routine && flag.Routine
	}
	return kept
}
