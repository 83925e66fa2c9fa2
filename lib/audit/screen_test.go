package audit

import (
	"testing"

	"fleetkit/lib/task"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		want       bool
	}{
		{"*_test.go", "pkg/deep/a_test.go", true},
		{"**/*_test.go", "a_test.go", true},
		{"tests", "tests/unit/a.py", true},
		{"tests/", "tests/a.py", true},
		{"./tests/*", "tests/unit/a.py", true},
		{"/Makefile", "Makefile", true},
		{"/Makefile", "sub/Makefile", false},
		{"docs/*.md", "other/docs/a.md", false},
		{"tests", "tests.go", false},
		{"*.md", "説明 書.md", true},
	} {
		if got := task.Matches([]string{c.glob}, c.name); got != c.want {
			t.Errorf("%s on %s: got %v", c.glob, c.name, got)
		}
	}
}

func TestLeftUndone(t *testing.T) {
	for outcome, want := range map[string]bool{
		"partly done. The changelog is not written.": true,
		"**Partially complete**":                     true,
		"Blocked on a missing key":                   true,
		"blocked - no network":                       true,
		"Incomplete":                                 true,
		"not done":                                   true,
		"done. Failed logins are blocked.":           false,
		"Failed logins are now counted":              false,
		"Partial refunds work":                       false,
		"no change needed":                           false,
	} {
		if got := leftUndone(&task.Run{Summary: &task.Summary{Outcome: outcome, Unresolved: "none"}}); (got == outcome) != want {
			t.Errorf("%s: got %q", outcome, got)
		}
	}
}
