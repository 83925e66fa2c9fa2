package confine

import (
	"slices"
	"testing"
)

func TestNoGrantCanBeRedirectedFromInsideAnother(t *testing.T) {
	got := outermost([]Grant{
		{Dir, "/user/.cache/go-build"}, {Dir, "/user/.cache"}, {Dir, "/user/.cache"}, {Dir, "/user/.cache-2"},
		{Locks, "/user/.pi"}, {Dir, "/user/.pi/sessions"}, {Dir, "off"},
	})
	want := []Grant{{Dir, "/user/.cache"}, {Dir, "/user/.cache-2"}, {Locks, "/user/.pi"}, {Dir, "/user/.pi/sessions"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDenialPrefersTheLineThatNamesAPath(t *testing.T) {
	for output, want := range map[string]string{
		"npm error code EACCES\nnpm error Error: EACCES: permission denied, mkdir '/opt/x'\n": "npm error Error: EACCES: permission denied, mkdir '/opt/x'",
		"ok\n  java.nio.file.AccessDeniedException: /opt/x\r\n":                               "java.nio.file.AccessDeniedException: /opt/x",
		"Error: Permission denied (os error 13)":                                              "Error: Permission denied (os error 13)",
		"FAIL: want 1, got 2":                                                                 "",
	} {
		if got := Denial(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
