package task

import (
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/jsonx"
)

func written(t *testing.T, text string) *Task {
	t.Helper()
	parsed, err := Parse(jsonx.Item{At: jsonx.Start("test"), Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestKeysThatLookLikeOursAreNamed(t *testing.T) {
	for key, meant := range map[string]string{
		"depends_on": "needs", "dependsOn": "needs", "Blocked-By": "needs", "need": "needs", "neesd": "needs",
		"checks": "done_when", "Acceptance Criteria": "done_when", "done_whe": "done_when", "done_whne": "done_when",
		"model": "use", "uses": "use", "ues": "use", "knid": "kind", "protects": "protect", "budjet": "budget",
		"diffculty": "difficulty", "label": "labels", "Labels": "labels", "Title": "title", "tags": "labels",
		"timeout": "check_timeout", "check_timout": "check_timeout", "CheckTimeout": "check_timeout", "Ladder": "ladder", "lader": "ladder",
	} {
		notices := written(t, `{"brief": "x", "`+key+`": ["y"]}`).Notices()
		if len(notices) != 1 || !strings.Contains(notices[0], `"`+key+`"`) || !strings.HasSuffix(notices[0], `"`+meant+`"`) {
			t.Errorf("%s: want one notice that names %s, got %q", key, meant, notices)
		}
	}
}

func TestOtherToolsKeysPassInSilence(t *testing.T) {
	keys := `status assignee assignees about name priority project projects milestone created_date updated_date
		parent ordinal type owner user author date line link kids notes url summary due sprint epic team state size
		reporter designer details references source repro ticket from_file front_matter title labels`
	for key := range strings.FieldsSeq(keys) {
		if notices := written(t, `{"brief": "x", "`+key+`": "y"}`).Notices(); notices != nil {
			t.Errorf("%s: %q", key, notices)
		}
	}
	if notices := written(t, `{"brief": "x", "dependencies": [], "model": null, "description": ""}`).Notices(); notices != nil {
		t.Errorf("an empty value instructs nothing, but got %q", notices)
	}
}

func TestLabelsAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string][]string{
		`["a", " b ", ""]`:                {"a", "b"},
		`"a, good first issue"`:           {"a", "good first issue"},
		`[{"name": "a", "color": 1}, 7]`:  {"a", "7"},
		`["a, b", null, true, {"x": []}]`: {"a, b"},
		`null`:                            nil,
		`{"team": "web"}`:                 nil,
	} {
		labelled := written(t, `{"labels": `+text+`}`)
		if got := labelled.Labels(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
		if err := labelled.AddLabels([]string{"new", "NEW"}); err != nil {
			t.Fatal(err)
		}
		if got := labelled.Labels(); !slices.Equal(got, append(want, "new")) {
			t.Errorf("%s: with one more, got %q", text, got)
		}
	}
}

func TestDifferencesIgnoreSpelling(t *testing.T) {
	stored := written(t, `{"id": "a", "brief": "x", "done_when": "`+"`make` passes"+`", "protect": "p", "budget": {"time": "60m"}}`)
	for text, want := range map[string][]string{
		`"kind": "ship", "base": "HEAD", "repo": ".", "status": "open", "setup": null`: nil,
		`"setup": "", "copy": []`:     {"setup", "copy"},
		`"needs": "b", "title": "It"`: {"needs", "title"},
	} {
		edited := written(t, `{"brief": "x", "done_when": [{"run": "make"}], "protect": ["p"], "budget": {"time": "1h"}, `+text+`}`)
		if got := stored.Differences(edited); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestLocalIDsAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("n", MaxID-1)
	seen := map[string]bool{}
	for _, name := range []string{"fix-lint", long + "a", long + "b"} {
		for _, repo := range []string{"/a/web", "/b/web", "/日本語", "/a/" + strings.Repeat("long name ", 9), "/a/x.lock"} {
			id := LocalID(name, repo)
			if err := CheckID(id); err != nil || seen[id] {
				t.Errorf("%s in %s: %s is taken or not valid: %v", name, repo, id, err)
			}
			seen[id] = true
		}
	}
}
