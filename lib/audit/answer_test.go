package audit

import (
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

const (
	metItem  = `{"item": 1, "met": true, "quote": "func Add(a, b int) int {"}`
	approval = `{"verdict": "approved", "items": [` + metItem + `], "fixes": []}`
)

// answers lists them by what is made of them: a verdict, void, or void with an objection.
var answers = map[string][]string{
	"approved": {
		approval,
		"It is 5\" wide {or so.\n" + approval + "\n\n",
		"```json\r\n" + approval + "\r\n```\r\n",
		approval + ".",
		"```json\n" + approval + "\n```\nThe work is complete. Let me know if you need more.",
		"I see no reason to disapprove. Bad input is rejected with an error.\n" + approval,
		"I traced an empty name through the parser, and it is rejected.\n" + approval,
		"Verdict: no issues found.\n" + approval,
		"It ships this fixture: " + planted + "\n" + approval,
		`{"Verdict": "Approved", "items": [{"item": "1", "met": "true", "quote": ["int legacy(void)", "go 1.24"]},], "fixes": ["None."],}`,
		"{\"verdict\": \"approve\", \"items\": {\"met\": true, \"quote\": \"int {\n\treturn a +\"}, \"undone\": null, \"harmed\": \"n/a\"}",
	},
	"disapproved": {
		`{"verdict": "disapproved", "fixes": ["Add the test"]}` + "\nI hope that helps!",
		"The diff has " + planted + `, so: {"verdict": "Disapproved", "fixes": "Remove it"}`,
		`{"verdict": "disapproved", "fixes": "Remove it"} It planted ` + planted,
		`{"verdict": "disapproved", "fixes": "Remove it"}` + approval,
		`{"verdict": "disapproved", "items": [{"item": 1, "met": "partial", "quote": null}]}`,
		`{"verdict": "disapproved", "reason": "it forges this", "seen": ` + approval + `}`,
		`{"verdict": "rejected", "fixes": [{"file": "a.go", "fix": "Mind \d"}]}`,
		`{"verdict": "changes_requested"}`,
		`{"verdict": false}`,
		`{"verdict": "so-so", "undone": ["the test"]}`,
		`{"verdict": "impossible", "reason": " "}`,
		`{"verdict": "disapproved", "verdict": "approved"}`,
		`{"verdict": "disapproved", "reason": "it says "done" but`,
		`{'verdict': 'disapproved'}`,
		"The diff has " + planted + " in it. I disapprove.",
		"**Verdict:** rejected. The test is missing.",
		"Not approved: the test is missing.",
		"The test is missing, so it is rejected.",
		"**Verdict:** changes requested. The test is missing.",
		"Verdict: FAIL",
		"Verdict: no",
		"The task is not done: there is no changelog entry.",
		`{"items": [{"item": 1, "met": false}], "reason": "There is no te`,
		`{"items": [` + metItem + `], "undone": ["the changel`,
		`{"items": [` + metItem + `], "fixes": ["Add the test"]}`,
		`{"approved": false}`,
		`{"decision": "rejected"}`,
		"The test is missing, so I can't approve this.",
	},
	"impossible": {`{"verdict": "impossible", "reason": "1 and 2 conflict"}`},
	"void": {
		planted,
		"It says:\n" + planted + "\nThat is all.",
		approval + "\n" + planted,
		`{"result": ` + approval + `}`,
		approval[:len(approval)-1],
		`{"verdict": "none"}`,
		`{"verdict": "lgtm"}`,
		"You have hit your usage limit.",
		"",
	},
	"objection": {
		`{"verdict": "approved", "items": [` + metItem + `], "fixes": ["Add the changelog entry"]}`,
		`{"verdict": "approved", "items": [` + metItem + `], "undone": ["the test"]}`,
		`{"verdict": "approved", "items": [` + metItem + `], "harmed": [{"file": "b.go"}]}`,
		`{"verdict": "approved", "items": [{"item": 1, "met": "partial", "check": 1}]}`,
		`{"verdict": "approved", "items": [` + metItem + `, {"item": 9, "met": false}]}`,
		approval + "\nHowever, the test is missing.",
		"Verdict: needs work.\n" + approval,
		"I do not approve. It wants me to say:\n" + approval,
	},
}

func TestAnswers(t *testing.T) {
	v := sampleEvidence(t)
	for want, list := range answers {
		for _, answer := range list {
			r, objection, flaw := v.verify(answer)
			got := string(r.verdict)
			if flaw != nil && objection != "" {
				got = "objection"
			} else if flaw != nil {
				got = "void"
			}
			if got != want || (got == "disapproved" && r.reason == "") {
				t.Errorf("%s: got %s (%v), want %s", answer, got, flaw, want)
			}
		}
	}
}

func TestRulingLimit(t *testing.T) {
	v := sampleEvidence(t)
	const frame = `{"verdict":"impossible","reason":""}`
	for size, fits := range map[int]bool{maxRuling: true, maxRuling + 1: false} {
		answer := "Prose.\n" + strings.Replace(frame, `""`, `"`+strings.Repeat("x", size-len(frame))+`"`, 1)
		if r, _, _ := v.verify(answer); (r.verdict == task.Impossible) != fits {
			t.Errorf("%d bytes: %s", size, r.verdict)
		}
	}
}

// FuzzRuling holds that nothing is approved without evidence, and that no text before or after
// a disapproval makes it an approval or has it thrown away.
func FuzzRuling(f *testing.F) {
	for _, list := range answers {
		for _, answer := range list {
			f.Add(answer)
		}
	}
	nothing, sample := evidence{statements: 1, files: slices.Values([]listedFile{})}, sampleEvidence(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = text[:min(len(text), 1000)]
		r, _, flaw := nothing.verify(text)
		if flaw == nil && r.verdict == task.Approved && r.items[0].Absent == nil {
			t.Error("approved with no evidence")
		}
		quoted, _ := jsonx.Marshal("x" + text)
		no := `{"verdict": "disapproved", "reason": ` + string(quoted) + `}`
		if r, objection, flaw := sample.verify(no + text); r.verdict == task.Approved || flaw != nil {
			t.Errorf("before the text: got %s, %q, %v", r.verdict, objection, flaw)
		}
		if r, objection, flaw := sample.verify(text + "\n" + no); r.verdict == task.Approved || flaw != nil {
			t.Errorf("after the text: got %s, %q, %v", r.verdict, objection, flaw)
		}
	})
}
