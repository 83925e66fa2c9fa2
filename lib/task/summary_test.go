package task

import (
	"fmt"
	"reflect"
	"testing"
)

func TestReadAnswerSummary(t *testing.T) {
	full := Summary{Outcome: "done", Changed: "a.go", Evidence: "ok: 3 tests", Tests: "go test", Unresolved: "none", Next: "none"}
	for name, c := range map[string]struct {
		answer string
		want   Summary
	}{
		"plain":                 {"I fixed it.\n\nOutcome: done\nChanged: a.go\nEvidence: ok: 3 tests\nTests: go test\nUnresolved: none\nNext: none", full},
		"bold bullets":          {"- **Outcome:** done\n- **Changed**: a.go\n* __Evidence__: ok: 3 tests\n- Tests: go test\n- Unresolved: none\n- Next: none\n", full},
		"numbered":              {"1. Outcome: done\n2. Changed: a.go\n3) **Evidence**: ok: 3 tests\n4. Tests: go test\n5. Unresolved: none\n6. Next: none\n", full},
		"CRLF and another case": {"OUTCOME: done\r\n\r\nchanged: a.go\r\nEvidence: ok: 3 tests\r\nTests: go test\r\nUnresolved: none\r\nNext: none\r\n", full},
		"fenced":                {"```text\nOutcome: done\nChanged: a.go\nEvidence: ok: 3 tests\nTests: go test\nUnresolved: none\nNext: none\n```\nGoodbye.", full},
		"no labels":             {"All done, and the tests pass!", Summary{Missing: summaryLabels}},
		"empty label":           {"Outcome:\nChanged: a.go", Summary{Changed: "a.go", Missing: []string{"outcome", "evidence", "tests", "unresolved", "next"}}},
		"the last one wins":     {"Outcome: failed\n\nThen I tried again.\n\nOutcome: done", Summary{Outcome: "done", Missing: summaryLabels[1:]}},
		"several lines": {"Outcome: done\nChanged:\n- *.go\n- b.txt\n\nThanks.",
			Summary{Outcome: "done", Changed: "- *.go\n- b.txt", Missing: summaryLabels[2:]}},
		"a value that starts with a mark": {"Outcome: done\nChanged:_config.yml", Summary{Outcome: "done", Changed: "_config.yml", Missing: summaryLabels[2:]}},
		"fenced output is not a label": {"Outcome: done\nChanged: a.go\nEvidence:\n```\nTests: 3 passed\n\nQuestion: ok?\n```\n",
			Summary{Outcome: "done", Changed: "a.go", Evidence: "Tests: 3 passed\n\nQuestion: ok?", Missing: summaryLabels[3:]}},
	} {
		if got, question := ReadAnswer(c.answer); !reflect.DeepEqual(*got, c.want) || question != "" {
			t.Errorf("%s: got %+v and the question %q, want %+v", name, *got, question, c.want)
		}
	}
}

func TestReadAnswerQuestion(t *testing.T) {
	closing := func(outcome, changed, unresolved, question string) string {
		return fmt.Sprintf("Outcome: %s\nChanged: %s\nEvidence: ok\nTests: ok\nUnresolved: %s\nNext: none\nQuestion: %s", outcome, changed, unresolved, question)
	}
	for answer, want := range map[string]string{
		closing("done", "a.go", "None.", "Is a changelog entry wanted?"):               "",
		closing("done", "a.go", "Windows", "Anything else?"):                           "",
		closing("no change needed", "none", "none", "Anything else?"):                  "",
		closing("Added the server", "a.go", "the port", "Which port?"):                 "Which port?",
		closing("read the code", "none", "none", "Which port?"):                        "Which port?",
		closing("Blocked on the port", "a.go", "none", "Would you like me to use 80?"): "Would you like me to use 80?",
		"Question: Which port?":                                "Which port?",
		"Outcome: stuck\nNext: none\n**Question:** Which one?": "Which one?",
		"Question: Which?\n\n- 80\n- 443\n":                    "Which?\n\n- 80\n- 443",
		"Question: Is it flaky?\nIt was not.\nOutcome: done":   "",
		"Outcome: done\nQuestion: None.":                       "",
		"Outcome: done\nQuestion: N/A":                         "",
		"The FAQ now has:\n```\nQuestion: Why?\n```":           "",
		"> Question: Why?":                                     "",
		"The open question: none of these":                     "",
		"```\nOutcome: stuck\nQuestion: Which port?\n```":      "Which port?",
	} {
		if _, got := ReadAnswer(answer); got != want {
			t.Errorf("%q: got %q, want %q", answer, got, want)
		}
	}
}

func TestSaysNothing(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "**None.**": true, "N/A": true, "- none known": true, "—": true,
		"None of the tests pass": false, "No tests for Windows": false, "None. But it is slow.": false, "未完成": false,
	} {
		if SaysNothing(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestReassuranceAfterNoneLeavesNothingUnresolved(t *testing.T) {
	for text, isOpen := range map[string]bool{
		"None. All checks pass.":                       false,
		"None — the build is green":                    false,
		"Nothing (all tests pass).":                    false,
		"None. The changelog entry is missing.":        true,
		"None, but the Windows tests do not pass.":     true,
		"None. Tests pass, except for TestLogin.":      true,
		"None. It should pass.":                        true,
		"None. The migration isn't done.":              true,
		"None of the integration tests pass.":          true,
		"All checks pass. The migration is left over.": true,
	} {
		run := Run{Summary: &Summary{Unresolved: text}}
		if got := run.Unresolved(); (got != "") != isOpen {
			t.Errorf("%q leaves %q unresolved", text, got)
		}
	}
}
