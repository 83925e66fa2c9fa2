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
