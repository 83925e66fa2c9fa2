package tests

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["manual"] = manual }

var (
	fenced      = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // a link that has no scheme
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

	mention  = regexp.MustCompile("(?:`|\\| )((?:control|model-index|config-push) [a-z][a-z-]*|config-push|spawn|audit-run|dispatch-resolve|fleet-[a-z]+)( [^`|\n]*)?")
	longFlag = regexp.MustCompile(`--(?:no-)?([a-z][a-z-]*)`)
)

// manual PAGE N [FILE] runs a page's Nth fenced block under sh -e, or replays it if it is a console block,
// or else writes it to FILE.
func manual(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 || len(args) > 3 {
		ts.Fatalf("usage: manual PAGE N [FILE]")
	}
	blocks := fenced.FindAllStringSubmatch(ts.ReadFile(filepath.Join(ts.Getenv("ROOT"), args[0])), -1)
	n, err := strconv.Atoi(args[1])
	if err != nil || n < 1 || n > len(blocks) {
		ts.Fatalf("%s has %d blocks, and no block %s", args[0], len(blocks), args[1])
	}
	// The manual names one platform, which a reader would replace with theirs.
	language, text := blocks[n-1][1], strings.ReplaceAll(blocks[n-1][2], "linux-amd64", runtime.GOOS+"-"+runtime.GOARCH)
	ts.Logf("%s", text)
	switch {
	case len(args) == 3:
		ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(text), 0o644))
	case language == "sh":
		ts.Check(ts.Exec("sh", "-ec", text))
	case language == "console":
		replay(ts, text)
	default:
		ts.Fatalf("block %d of %s is %q, not sh or console", n, args[0], language)
	}
}

// pages returns the text of each page of the manual, by its path in the repository.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(".."), ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := path != "." && path[0] == '.'
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (hidden || path == "dist"):
			return fs.SkipDir
		case filepath.Ext(path) == ".md":
			all[path] = contents(t, filepath.Join("..", path))
		}
		return nil
	})
	if err != nil || all["README.md"] == "" {
		t.Fatalf("the manual is not found: %v", err)
	}
	return all
}

func contents(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A block that names no language is a diagram or a sketch, and need not be used.
func TestManualExamplesAreAllUsed(t *testing.T) {
	files, _ := filepath.Glob("testdata/*/*.txtar")
	var scripts strings.Builder
	for _, file := range files {
		scripts.WriteString(contents(t, file))
	}
	for page, text := range pages(t) {
		for i, block := range fenced.FindAllStringSubmatch(text, -1) {
			use := fmt.Sprintf("manual %s %d", page, i+1)
			if block[1] != "" && !regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(use)+`\b`).MatchString(scripts.String()) {
				t.Errorf("no script has the line %q; add it under testdata/manual, for\n%s", use, block[0])
			}
		}
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for page, text := range all {
		for _, found := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target, anchor := page, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(filepath.Join("..", target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", page, anchor, target)
			}
		}
	}
}

func anchors(page string) (all []string) {
	for _, found := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return all
}

// A command in running text has placeholders and cannot be run, so its verb and flags are looked up in --help.
func TestManualNamesRealVerbsAndFlags(t *testing.T) {
	t.Parallel()
	s, helps := newSandbox(t), map[string]string{}
	for page, text := range pages(t) {
		for _, found := range mention.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			command := found[1]
			if helps[command] == "" {
				helps[command] = s.sh(command + " --help")
			}
			for _, flag := range longFlag.FindAllStringSubmatch(found[2], -1) {
				if !regexp.MustCompile(`--(\[no-\]|no-)?` + flag[1] + `[^a-z-]`).MatchString(helps[command]) {
					t.Errorf("%s gives %s the flag %s, which its help lacks", page, command, flag[0])
				}
			}
		}
	}
}
