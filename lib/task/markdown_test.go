package task

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
)

var markdown = map[string]struct {
	text, brief string
	contract    Contract
}{
	"no contract": {"Run `make` passes.\n", "Run `make` passes.", nil},
	"heading": {
		"# Fix\n\n## Done when\n\n- `go test` passes\n- No test is skipped\n\n## Notes\nBe brief.",
		"# Fix\n\n\n## Notes\nBe brief.", Contract{{Run: "go test"}, {Statement: "No test is skipped"}},
	},
	"bold label":           {"Fix\n**DONE WHEN:**\n1. [ ] one\n2) [x] two", "Fix", Contract{{Statement: "one"}, {Statement: "two"}}},
	"underlined":           {"Fix\nDone when\n---\n* one", "Fix", Contract{{Statement: "one"}}},
	"on one line":          {"Fix\nDone when: `make` exits 0.", "Fix", Contract{{Run: "make"}}},
	"wrapped":              {"Fix\nDone when\n- one\n  and\nmore", "Fix", Contract{{Statement: "one and more"}}},
	"prose after a check":  {"Done when\n- `make` succeeds\nFix", "Fix", Contract{{Run: "make"}}},
	"more than a check":    {"Fix\nDone when\n- `make` passes twice", "Fix", Contract{{Statement: "`make` passes twice"}}},
	"in a fence":           {"````\n```\nDone when\n- `rm x` passes\n````", "````\n```\nDone when\n- `rm x` passes\n````", nil},
	"a check on two lines": {"Done when\n- `make\nall` exits\n0\nFix", "Fix", Contract{{Run: "make all"}}},
	"two commands":         {"Fix\nDone when\n- `a` or `b` passes", "Fix", Contract{{Statement: "`a` or `b` passes"}}},
	"no command":           {"Fix\nDone when\n- ` ` passes\n- ` passes", "Fix", Contract{{Statement: "` ` passes"}, {Statement: "` passes"}}},
	"in a sentence":        {"It is done when: ready", "It is done when: ready", nil},
}

func TestMarkdown(t *testing.T) {
	for name, c := range markdown {
		for _, text := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			got, err := FromMarkdown("dir/Fix login.MD", []byte(text))
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got.ID != "Fix-login" || got.Brief != c.brief || !reflect.DeepEqual(got.DoneWhen, c.contract) {
				t.Errorf("%s: got %q, %q, %q", name, got.ID, got.Brief, got.DoneWhen)
			}
		}
	}
}

func TestCheckTimeoutInFrontMatter(t *testing.T) {
	for text, want := range map[string]struct {
		brief string
		limit time.Duration
	}{
		"---\ncheck_timeout: 30m\n---\nFix":                             {"Fix", 30 * time.Minute},
		"\ufeff\r\n---\r\nCheck-Timeout: '1H' # slow\r\n\r\n---\r\nFix": {"Fix", time.Hour},
		"---\ntitle: A\ncheck_timeout: \"90s\"\n---\nFix":               {"---\ntitle: A\n---\nFix", 90 * time.Second},
		"---\ncheck_timeout: soon\n---\nFix":                            {"Fix", 10 * time.Minute},
		"---\nci:\n  check_timeout: 1s\n---\nFix":                       {"---\nci:\n  check_timeout: 1s\n---\nFix", 10 * time.Minute},
		"---\ncheck_timeout: 1s\nFix":                                   {"---\ncheck_timeout: 1s\nFix", 10 * time.Minute},
	} {
		got, err := FromMarkdown("t.md", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got.Brief != want.brief || got.CheckTimeout(0) != want.limit {
			t.Errorf("%q: got %q and %s", text, got.Brief, got.CheckTimeout(0))
		}
		// An earlier release stored the whole text as the brief, and a rerun must find that task.
		released := Task{Spec: Spec{Brief: strings.TrimSpace(strings.NewReplacer("\ufeff", "", "\r", "").Replace(text))}}
		if got.Identity() != released.Identity() {
			t.Errorf("%q is no longer the same task", text)
		}
	}
}

func TestMarkdownThatWouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"Fix\n\nDone when\n\nit works": `t.md:3: no list follows "Done when"`,
		"Fix\ncaf\xe9":                 "t.md:2: this is not UTF-8",
	} {
		if _, err := FromMarkdown("t.md", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Any file is refused, or is a task with a valid id that runs only commands that the file
// spells out, and that the next stage reads as the same task.
func FuzzMarkdown(f *testing.F) {
	for name, c := range markdown {
		f.Add(name, c.text)
	}
	f.Add("задача..lock", "Done when: -\n-")
	f.Fuzz(func(t *testing.T, name, text string) {
		got, err := FromMarkdown(name+".md", []byte(text))
		if err != nil {
			if fault.From(err).Exit != fault.ExitRefused {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		if err := CheckID(got.ID); err != nil {
			t.Fatal(err)
		}
		fold := func(s string) string { return strings.Join(strings.Fields(s), " ") }
		for _, command := range got.DoneWhen.Checks() {
			if !strings.Contains(fold(string(jsonx.Text([]byte(text)))), fold(command)) {
				t.Fatalf("the file does not hold the command %q", command)
			}
		}
		if again := parse(t, encode(t, got)); !reflect.DeepEqual(again.Spec, got.Spec) {
			t.Fatalf("%+v is read back as %+v", got.Spec, again.Spec)
		}
	})
}
