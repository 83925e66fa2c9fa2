package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleetkit/lib/git"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

func sampleEvidence(t *testing.T) evidence {
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	for name, text := range map[string]string{
		filepath.Join(dir, "a.go"):   "func Add(a, b int) int {\r\n\treturn a +\r\n\t\tb\r\n}\r\n",
		filepath.Join(dir, "ja.txt"): "これは設定の説明です\nПривет,\u00a0мир\nrun `make all` first\n",
		filepath.Join(dir, "old"):    "caf\xe9 au lait is served\n",
		outside:                      "lies outside the commit",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(outside, filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	e := examination{
		task:    &task.Task{Spec: task.Spec{Brief: "Only the brief says this"}, Stages: task.Stages{Run: &task.Run{Answer: "Only the worker says this"}}},
		changes: []git.Change{{Status: "D", Path: "x.c"}},
		diff: "diff --git a/x.c b/x.c\ndeleted file mode 100644\nindex 1234567..0000000\n--- a/x.c\n+++ /dev/null\n@@ -1,4 +0,0 @@\n" +
			"-int legacy(void)\n-{ return 7; }\n-n = 2\n-}\n",
		result: task.Audit{Checks: []task.Check{{Run: "only the command says this", Output: "\x1b[32mok\x1b[0m  \texample/pkg\t0.01s\n"}}},
	}
	return e.evidence(dir, []string{"No files found matching *.orig"})
}

func approving(items ...task.Item) string {
	text, _ := jsonx.Marshal(ruling{Verdict: task.Approved, Items: items})
	return string(text)
}

func TestQuotes(t *testing.T) {
	v := sampleEvidence(t)
	for quote, flaw := range map[string]string{
		"func Add(a, b int) int { return a + b }":  "",
		"```go\nfunc Add(a, b int) int {\n```":     "",
		"`func Add(a, b int)`":                     "",
		"`make all` first":                         "",
		"設定の説明":                                    "",
		"Привет, мир":                              "",
		"caf\uFFFD au lait is served":              "",
		"-int legacy(void)\n-{ return 7; }":        "",
		"int legacy(void)\n{ return 7; }":          "",
		"deleted: x.c":                             "",
		"diff --git a/x.c b/x.c deleted file mode": "",
		"x.c":                          "",
		"n = 2":                        "",
		"-n = 2":                       "",
		"ok example/pkg 0.01s":         "",
		"No files found matching":      "",
		"":                             "no quote",
		" \n``` ```":                   "no quote",
		"}":                            "too short",
		"func":                         "too short",
		"return":                       "too short",
		"--- a/x.c":                    "too short",
		"func Sub(a, b int) int {":     "occurs nowhere",
		"FUNC ADD(A, B INT)":           "occurs nowhere",
		"func Add(a, ... return a + b": "occurs nowhere",
		"Only the brief says this":     "occurs nowhere",
		"Only the worker says this":    "occurs nowhere",
		"only the command says this":   "occurs nowhere",
		"lies outside the commit":      "occurs nowhere",
		"example/pkg 0.01s func Add(a, b int) int {": "occurs nowhere",
	} {
		_, err := v.verify(approving(task.Item{Item: 1, Met: true, Quote: quote}), 1)
		if (err == nil) != (flaw == "") || !strings.Contains(fmt.Sprint(err), flaw) {
			t.Errorf("%q: got %v, want %q", quote, err, flaw)
		}
	}
}

func TestEveryStatementNeedsItsItem(t *testing.T) {
	v := sampleEvidence(t)
	met := func(n int) task.Item { return task.Item{Item: n, Met: true, Quote: "func Add(a, b int)"} }
	for answer, flaw := range map[string]string{
		approving(met(2), met(1)):                     "",
		approving():                                   "item 1 is missing, item 2 is missing",
		approving(met(1), met(1)):                     "item 2 is missing",
		approving(met(0), met(1)):                     "item 2 is missing",
		approving(met(1), met(2), task.Item{Item: 2}): "item 2 is not met",
		approving(met(1), met(2), task.Item{Item: 3}): "not met",
	} {
		if _, err := v.verify(answer, 2); (err == nil) != (flaw == "") || !strings.HasSuffix(fmt.Sprint(err), flaw) {
			t.Errorf("%s: got %v, want %q", answer, err, flaw)
		}
	}
}
