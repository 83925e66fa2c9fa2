package markdown

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// sample is a file and what it is read as. In the texts of these tests, ' stands for a backtick.
type sample struct {
	text, brief string
	contract    []string // a check starts with "$ "
	notice      string   // the start of the one notice, after the file's name
}

func ticks(text string) string { return strings.ReplaceAll(text, "'", "`") }

func read(t *testing.T, text string) (*task.Task, []string) {
	t.Helper()
	got, notices, err := Read("dir/t.md", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return got, notices
}

func listed(contract task.Contract) []string {
	var clauses []string
	for _, clause := range contract {
		if clause.Run != "" {
			clauses = append(clauses, "$ "+clause.Run)
		} else {
			clauses = append(clauses, strings.ReplaceAll(clause.Statement, "`", "'"))
		}
	}
	return clauses
}

func wantNotice(t *testing.T, notices []string, want string) {
	t.Helper()
	if want == "" && len(notices) == 0 {
		return
	}
	if want == "" || len(notices) != 1 || !strings.HasPrefix(notices[0], "dir/t.md:"+ticks(want)) {
		t.Errorf("the notices are %q, want %q", notices, want)
	}
}

// plain are the files that the first release read rightly.
var plain = map[string]sample{
	"no contract": {text: "Run 'make' passes.\n", brief: "Run 'make' passes."},
	"heading": {
		text:  "# Fix\n\n## Done when\n\n- 'go test' passes\n- No test is skipped\n\n## Notes\nBe brief.",
		brief: "# Fix\n\n\n## Notes\nBe brief.", contract: []string{"$ go test", "No test is skipped"},
	},
	"prose after the list":  {text: "Fix\n\n## Done when\n- one\n\n- two\n\nBe brief.\n", brief: "Fix\n\n\nBe brief.", contract: []string{"one", "two"}},
	"bold label":            {text: "Fix\n**DONE WHEN:**\n1. [ ] one\n2) [x] two", brief: "Fix", contract: []string{"one", "two"}},
	"underlined":            {text: "Fix\nDone when\n---\n* one", brief: "Fix", contract: []string{"one"}},
	"on one line":           {text: "Fix\nDone when: 'make' exits 0.\nBe brief.", brief: "Fix\nBe brief.", contract: []string{"$ make"}},
	"a line and a list":     {text: "Fix\nDone when: one\n- two", brief: "Fix", contract: []string{"one", "two"}},
	"wrapped":               {text: "Fix\nDone when\n- one\n  and\nmore\n\n  still", brief: "Fix", contract: []string{"one and more still"}},
	"prose after a check":   {text: "Done when\n- 'make' succeeds\nfix", brief: "fix", contract: []string{"$ make"}},
	"a check on two lines":  {text: "Done when\n- 'make\nall' exits\n0\nFix", brief: "Fix", contract: []string{"$ make all"}},
	"in a fence":            {text: "''''\n'''\nDone when\n- 'rm x' passes\n''''", brief: "''''\n'''\nDone when\n- 'rm x' passes\n''''"},
	"in a quotation":        {text: "> Done when\n> - 'rm x' passes", brief: "> Done when\n> - 'rm x' passes"},
	"in a sentence":         {text: "It is done when: ready", brief: "It is done when: ready"},
	"other bullets":         {text: "Fix\nDone when:\n• one\n• 'make' passes\n3. two\n-\u00a0three", brief: "Fix", contract: []string{"one", "$ make", "two", "three"}},
	"indented list":         {text: "Fix\n## Done when\n\n    - one\n\t- two", brief: "Fix", contract: []string{"one", "two"}},
	"nested":                {text: "Fix\nDone when\n- one:\n  - two\n    - 'make' passes\n- three", brief: "Fix", contract: []string{"one:", "two", "$ make", "three"}},
	"a label and more list": {text: "Done when:\n- one\n\nHints:\n- two", brief: "Hints:\n- two", contract: []string{"one"}},
	"two labels":            {text: "Done when: one\n\nFix\n\nDone when: two", brief: "Fix", contract: []string{"one", "two"}},
	"under a tag":           {text: "<img src=a>\n## Done when\n- one", brief: "<img src=a>", contract: []string{"one"}},
	"no space":              {text: "Fix\n##Done when\n- one\n##Notes", brief: "Fix\n##Notes", contract: []string{"one"}},
	"an issue":              {text: "Fix\nDone when\n- [ ] #12 is closed", brief: "Fix", contract: []string{"#12 is closed"}},
	"rules around prose":    {text: "---\nFix it.\n---\nNow.", brief: "---\nFix it.\n---\nNow."},
}

var sections = map[string]sample{
	"to the next heading of its level": {
		text:  "# Fix\n## Acceptance criteria\n- one\n### Speed\n* two\n\n1. three\n### Must not\n- delete files\n## Notes\n- four",
		brief: "# Fix\n## Notes\n- four", contract: []string{"one", "Speed: two", "Speed: three", "Must not: delete files"},
	},
	"several sections": {
		text:  "Fix\n\n## Success criteria\n### Automated verification:\n- 'make test'\n\n**By eye**\n- one\n\n## Validation\n'''sh\nmake lint\n'''",
		brief: "Fix", contract: []string{"$ make test", "By eye: one", "$ make lint"},
	},
	"comments and empty items": {
		text:  "Fix\n## Definition of Done\n<!-- BEGIN\n- 'rm x' passes\n-->\n- [ ] #1 one <!-- why -->\n- [x] #2 'make' passes <!-- a -->\n- [ ]\n- ...\n-\n- <!-- b -->\n- <!-- c --> '<!-- d -->' shows",
		brief: "Fix\n<!-- BEGIN\n- 'rm x' passes\n-->", contract: []string{"one", "$ make", "'<!-- d -->' shows"},
	},
	"numbers alone":    {text: "Fix\n## Done when\n#1 one\n#2 two", brief: "Fix", contract: []string{"one", "two"}},
	"boxes alone":      {text: "Fix\n## Done when\n[ ] one\n[x] two", brief: "Fix", contract: []string{"one", "two"}},
	"an introduction":  {text: "Fix\n## Done when\nAll of these hold at once:\n- one", brief: "Fix\nAll of these hold at once:", contract: []string{"one"}},
	"only prose":       {text: "Fix\n## Done when\nIt is\nfast.\n\n'make' passes", brief: "Fix", contract: []string{"It is fast.", "$ make"}},
	"label and prose":  {text: "**Definition of done:**\n\nIt is fast.\n\nFix", brief: "Fix", contract: []string{"It is fast."}},
	"lines of checks":  {text: "Fix\n## Verification\n'make test'\n'make lint' is green", brief: "Fix", contract: []string{"$ make test", "$ make lint"}},
	"label in a list":  {text: "- Fix\n- **Acceptance criteria:**\n  - one\n- Be brief", brief: "- Fix\n- Be brief", contract: []string{"one"}},
	"label in an item": {text: "1. Fix\n   Done when: 'make' passes\n2. Be brief", brief: "1. Fix\n2. Be brief", contract: []string{"$ make"}},
	"a fence in an item": {
		text:  "Fix\n## Done when\n1. It builds:\n   '''sh\n   make\n   '''\n2. It prints\n   '''json\n   {}\n   '''",
		brief: "Fix", contract: []string{"It builds:", "$ make", "It prints {}"},
	},
	"a scenario":        {text: "Fix\n### Acceptance\n'''gherkin\nGiven a\nThen b\n'''", brief: "Fix", contract: []string{"Given a\nThen b"}},
	"boxes and numbers": {text: "Fix\nDone when\n- [✅] 1. one\n- [ ] 2) 'make a'", brief: "Fix", contract: []string{"one", "$ make a"}},
	"a wrapped line": {
		text:  "**Done when:** the list of all the cities of the world ends with the name of\nZurich, and\nno other\n**Size:** small",
		brief: "**Size:** small", contract: []string{"the list of all the cities of the world ends with the name of Zurich, and no other"},
	},
	"pasted": {
		text:  "Fix\u00a0it\n##\u00a0Done when\n\x1b[32m- one\x1b[0m\n\u200b- 'go\u00a0vet'\n'''sh\nmake \\ \nall\n'''",
		brief: "Fix\u00a0it", contract: []string{"one", "$ go vet", "$ make \\\nall"},
	},
	"a bare fence":          {text: "Fix\n## Validation\n'''\nmake\n'''", brief: "Fix", contract: []string{"$ make"}},
	"commands in the brief": {text: "## Steps\n- 'rm -r x'\n'''sh\nrm y\n'''", brief: "## Steps\n- 'rm -r x'\n'''sh\nrm y\n'''"},
	"a label in a comment":  {text: "<!--\n## Done when\n- 'rm x' passes\n-->", brief: "<!--\n## Done when\n- 'rm x' passes\n-->"},
	"about validation":      {text: "# Validation\n- Validation: none\n## Validation rules\n- one", brief: "# Validation\n- Validation: none\n## Validation rules\n- one"},
	"a wrapped sentence":    {text: "Add some\nvalidation\n- one", brief: "Add some\nvalidation\n- one"},

	"an empty template":            {text: "Fix\n## Acceptance criteria\n_No response_", brief: "Fix\n## Acceptance criteria\n_No response_", notice: "2: no condition"},
	"nearly a label":               {text: "Fix\n## Old acceptance criteria\n- one", brief: "Fix\n## Old acceptance criteria\n- one", notice: "2: the heading"},
	"indented as code":             {text: "Fix\n\n    Done when: 'rm x' passes", brief: "Fix\n\n    Done when: 'rm x' passes", notice: `3: "Done when" is indented`},
	"an open fence":                {text: "'''\nDone when: one", brief: "'''\nDone when: one", notice: "1: this code block is never closed"},
	"an open comment":              {text: "<!--\nDone when: one", brief: "<!--\nDone when: one", notice: "1: this comment is never closed"},
	"another language":             {text: "Done when\n- one\n'''ps1\ndir\n'''", brief: "'''ps1\ndir\n'''", contract: []string{"one"}, notice: "3: this block is not run"},
	"only a block that is not run": {text: "## Verification\n'''ps1\ndir\n'''", brief: "## Verification\n'''ps1\ndir\n'''", notice: "2: this block is not run"},
	"by hand": {
		text:  "Fix\n## Verification (manual)\n- 'npm run dev'",
		brief: "Fix", contract: []string{"'npm run dev'"}, notice: "3: 'npm run dev' is not run",
	},
	"meant to fail": {
		text:  "Fix\nDone when\n- These must fail:\n  - 'app --bad'\n- 'app --good'",
		brief: "Fix", contract: []string{"These must fail:", "'app --bad'", "$ app --good"}, notice: "4: 'app --bad' is not run",
	},
	"a command in prose": {
		text:  "## Done when\n- one\n\nTry 'make demo' too.",
		brief: "Try 'make demo' too.", contract: []string{"one"}, notice: "4: 'make demo' is not run",
	},
}

func TestBriefAndContract(t *testing.T) {
	for _, samples := range []map[string]sample{plain, sections} {
		for name, want := range samples {
			t.Run(name, func(t *testing.T) {
				text := ticks(want.text)
				for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), text + "\n\n"} {
					got, notices := read(t, saved)
					if got.Brief != ticks(want.brief) || !reflect.DeepEqual(listed(got.DoneWhen), want.contract) {
						t.Fatalf("got %q and %q", got.Brief, listed(got.DoneWhen))
					}
					wantNotice(t, notices, want.notice)
				}
			})
		}
	}
}

func TestPlainFilesAreTheTasksThatTheyWere(t *testing.T) {
	for name, s := range plain {
		if got, _ := read(t, ticks(s.text)); got.Revision() != got.FromFile().Former {
			t.Errorf("%s: the first release read it otherwise", name)
		}
	}
}

func TestLabels(t *testing.T) {
	for _, written := range []string{
		"## Acceptance Criteria", "###### ACCEPTANCE-CRITERIA ##", "## 3.2. Definition of Done", "## IV. Success criteria", "## ✅ Done when...",
		"## :white_check_mark: Done_When", "## **Validation**", "## Verification commands 🧪", "## Step 4: Validation", "## 1️⃣ Done‑when?",
		"## Success Criteria *(mandatory)*", "**Acceptance criteria**:", "__Verification:__", "Acceptance criteria：", "Verification\n===",
		"## Done when <!-- keep -->", "- Acceptance criteria:", "## Done\u00a0when  ", "validation:",
	} {
		got, _ := read(t, "Fix\n\n"+written+"\n- one")
		if got.Brief != "Fix" || !reflect.DeepEqual(listed(got.DoneWhen), []string{"one"}) {
			t.Errorf("%s: got %q and %q", written, got.Brief, listed(got.DoneWhen))
		}
	}
}

func TestTitleAndName(t *testing.T) {
	for text, want := range map[string]string{
		"Fix":                                  "",
		"Fix\n## Done when\n### Speed\n- one":  "",
		"```\n# no\n```\n## **Fix `a`** ##\n":  `"Fix ` + "`a`" + `"`,
		"Fix it\n===":                          `"Fix it"`,
		"---\ntitle: ''\n---\n# Fix":           `"Fix"`,
		"---\nTitle: 404\n---\n# Fix":          `"404"`,
		"---\ntitle: 'Fix: it'\n---\nThe rest": `"Fix: it"`,
	} {
		got, _, err := Read("dir/Fix login.MD", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if string(got.Field("title")) != want || got.ID != "Fix-login" || got.FromFile().Name != "Fix login.MD" {
			t.Errorf("%q: got %s", text, encode(got))
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb := []string{"a: &a [x, x, x, x, x, x, x, x, x]"}
	for name := 'b'; name < 'm'; name++ {
		bomb = append(bomb, fmt.Sprintf("%c: &%[1]c [%s]", name, strings.Repeat("*"+string(name-1)+", ", 9)))
	}
	front := func(yaml string) string { return "---\n" + yaml + "\n---\nFix" }
	for text, want := range map[string]string{
		"Fix\n\nDone when\n- [ ]\n<!-- a -->":     `t.md:3: no list follows "Done when"`,
		"Fix\ncaf\xe9":                            "t.md:2: this is not UTF-8",
		front("a: 1\nkind: scuot"):                `t.md:3: kind: "scuot" is not one of`,
		front("kind: [scout]"):                    "t.md:2: kind",
		front("difficulty: dificult"):             "t.md:2: difficulty",
		front("design: ture"):                     "t.md:2: design must be true or false",
		front("budget: $5"):                       "t.md:2: budget must be an object",
		front("budget: {dollars: 5}"):             `t.md:2: unknown key "dollars"`,
		front("use: claude"):                      "t.md:2: use must be an object",
		front("setup: [a, b]"):                    "t.md:2: setup must be a string",
		front("done_when: [{check: make}]"):       "t.md:2: done_when",
		front("kind: ship\nKind: scout"):          `t.md:3: duplicate key "kind"`,
		front("a: {b: 1, b: 2}"):                  `t.md:2: a: it has the key "b" twice`,
		front("a: &a {kind: scout}\n<<: *a"):      `t.md:3: "<<" merges no keys`,
		front("a: 1\nprotect: *.lock"):            "t.md:3: the front matter is not YAML",
		front("kind:scout"):                       "t.md:2: the front matter is not a list of keys, so its kind would be ignored",
		"---\nkind: scout\n\nFix":                 "t.md:1: the front matter is never closed",
		"+++\nkind = \"scout\"\n+++\nFix":         "t.md:1: the front matter is TOML",
		front(strings.Join(bomb, "\n")):           "with its aliases written out",
		front("a: &a [*a]"):                       "t.md:2: a: it is nested past the limit",
		front("a: " + strings.Repeat("x", 1<<20)): "the front matter of t.md is over the limit of 1 MiB",
		front("a: " + strings.Repeat("[", 150) + strings.Repeat("]", 150)): "t.md:2: a: it is nested past the limit",
	} {
		_, _, err := Read("t.md", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || fault.From(err).Exit != fault.ExitRefused {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestNoticesAreBounded(t *testing.T) {
	_, notices := read(t, "Fix\nDone when\n"+strings.Repeat("- `a`\n", maxNotices+5))
	if len(notices) != maxNotices+1 || !strings.Contains(notices[maxNotices], "5 more notices") {
		t.Errorf("got %q", notices)
	}
}

// Any file is refused, or is a task with a valid id and nothing of a stage's, which the next stage
// reads as the same task. A file with no fence and no front matter runs only commands that it spells out.
func FuzzMarkdown(f *testing.F) {
	for _, samples := range []map[string]sample{plain, sections} {
		for name, s := range samples {
			f.Add(name, ticks(s.text))
		}
	}
	f.Add("задача..lock", "Done when: -\n-")
	f.Add("front", "---\nrun: {state: finished}\nneeds: [1]\na: &a .5\nb: *a\n---\nFix")
	f.Add("shell", "Done when\n```bash\n$ cd a # b\n$ cat <<E\n> x\n> E\nx\n```")
	f.Fuzz(func(t *testing.T, name, text string) {
		got, _, err := Read(name+".md", []byte(text))
		if err != nil {
			if fault.From(err).Exit != fault.ExitRefused {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		if err := task.CheckID(got.ID); err != nil || got.Stages != (task.Stages{}) {
			t.Fatalf("got %s", encode(got))
		}
		fold := func(s string) string { return strings.Join(strings.Fields(s), " ") }
		written := fold(asSeen(string(jsonx.Text([]byte(text)))))
		rewrites := strings.Contains(written, "```") || strings.Contains(written, "~~~") || strings.HasPrefix(written, "---") || strings.Contains(written, "<!--")
		for _, command := range got.DoneWhen.Checks() {
			if !rewrites && !strings.Contains(written, fold(command)) {
				t.Fatalf("the file does not hold the command %q", command)
			}
		}
		again, err := task.Parse(jsonx.Item{Text: encode(got)})
		if err != nil || !reflect.DeepEqual(again.Spec, got.Spec) {
			t.Fatalf("%+v is read back as %+v: %v", got.Spec, again.Spec, err)
		}
	})
}

func TestFoldedLabelsFileNamesAndBareSections(t *testing.T) {
	got, notices := read(t, ticks("---\nneeds: [B task, c.md, d]\n---\n## Description\nDo it.\n\n<details>\n<summary>Acceptance criteria</summary>\n\n- 'make' passes\n\n</details>\n"))
	wantNotice(t, notices, "")
	if !reflect.DeepEqual(listed(got.DoneWhen), []string{"$ make"}) || fmt.Sprint(got.Needs) != "[B-task c d]" || got.Title() != "Do it" {
		t.Errorf("got the contract %q, the needs %q and the title %q", listed(got.DoneWhen), got.Needs, got.Title())
	}
}
