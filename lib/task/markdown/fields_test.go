package markdown

import (
	"reflect"
	"strings"
	"testing"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

func TestFrontMatterCarriesEveryField(t *testing.T) {
	got, notices := read(t, `
---
id: t
brief: First.
repo: ../app
base: 1.10
Done When: [{run: true}, "`+"`make` is green"+`", one]
setup: |
  npm ci
copy: .env
protect: ["*.lock", golden]
KIND: Scout
use: {harness: pi, role: strong, stand_in: true}
rule: 2
difficulty: easy
needs: [7, 007]
milestones: [{title: 1, done_when: "`+"`make a`"+`"}]
design: yes
budget: {usd: .5, tokens: 1000, time: 1h}
lane: far
reread: true
loop: {max: 3}
plan: {goal: g}
check-timeout: 30m # It is slow.
...
Second.

Done when: two`)
	want, err := task.Parse(jsonx.Item{Text: []byte(`{"id": "t", "brief": "First.\n\nSecond.", "repo": "../app", "base": "1.10",
		"done_when": [{"run": "true"}, {"run": "make"}, "one", "two"], "setup": "npm ci\n", "copy": [".env"], "protect": ["*.lock", "golden"],
		"kind": "scout", "use": {"harness": "pi", "role": "strong", "stand_in": true}, "rule": 2, "difficulty": "easy", "needs": ["7", "007"],
		"milestones": [{"title": "1", "done_when": [{"run": "make a"}]}], "design": true, "budget": {"usd": 0.5, "tokens": 1000, "time": "1h"},
		"lane": "far", "reread": true, "loop": {"max": 3}, "plan": {"goal": "g"}, "check_timeout": "30m"}`)})
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got.Spec, want.Spec) || !got.SameCheckTimeout(want) || notices != nil {
		t.Errorf("got %s and %q", encode(got), notices)
	}
	for field, value := range reflect.ValueOf(got.Spec).Fields() {
		if value.IsZero() {
			t.Errorf("the sample does not set %s", field.Name)
		}
	}
}

func TestOtherKeys(t *testing.T) {
	for yaml, want := range map[string]struct{ fields, notice string }{
		"":                 {},
		"kind:\nsetup: ~":  {},
		"labels: [ui, 2]":  {fields: `"labels":["ui",2],`},
		"depends_on: [a]":  {fields: `"depends_on":["a"],`},
		"a: &a [x]\nb: *a": {fields: `"a":["x"],"b":["x"],`},
		"due: 2031-01-02\nticket: 12345678901234567890123\nzip: 007\nok: no\nnone:": {
			fields: `"due":"2031-01-02","ticket":12345678901234567890123,"zip":"007","ok":"no","none":null,`,
		},
		"id: TASK-7":             {`"front_matter":{"id":"TASK-7"},`, "2: the id is the file"},
		"kind: bug":              {`"front_matter":{"kind":"bug"},`, `2: kind: "bug" means nothing`},
		"kind: spike":            {`"front_matter":{"kind":"spike"},`, "2: kind"},
		"difficulty: 3":          {`"front_matter":{"difficulty":3},`, "2: difficulty"},
		"design: docs/a.md":      {`"front_matter":{"design":"docs/a.md"},`, "2: design"},
		"plan: 02":               {`"front_matter":{"plan":"02"},`, "2: plan"},
		"milestones: [v1]":       {`"front_matter":{"milestones":["v1"]},`, "2: milestones"},
		"title: [bug]":           {`"front_matter":{"title":["bug"]},`, "2: the title is not text"},
		"audit: {verdict: ok}":   {`"front_matter":{"audit":{"verdict":"ok"}},`, "2: audit is a key that only"},
		"from_file: {former: a}": {`"front_matter":{"from_file":{"former":"a"}},`, "2: from_file is a key that only"},
		"protect: a, b":          {`"protect":"a, b",`, "2: protect is read as one pattern"},
	} {
		got, notices := read(t, "---\n"+yaml+"\n---\nFix")
		if text := string(encode(got)); !strings.HasPrefix(text, `{"id":"t","brief":"Fix",`+want.fields+`"from_file":{"name":"t.md"`) {
			t.Errorf("%q: got %s", yaml, text)
		}
		wantNotice(t, notices, want.notice)
	}
}

func TestAnotherToolsBrokenFrontMatterStaysInTheBrief(t *testing.T) {
	const text = "---\nstatus: open\ntitle: Fix: it\n---\nNow."
	got, notices := read(t, text)
	if got.Brief != text || got.Has("title") {
		t.Errorf("got %s", encode(got))
	}
	wantNotice(t, notices, "3: the front matter is not YAML")
}

func TestATitleAloneIsTheBrief(t *testing.T) {
	if got, _ := read(t, "---\ntitle: Fix it\n---\n## Done when\n- one"); got.Brief != "Fix it" {
		t.Errorf("the brief is %q", got.Brief)
	}
}
