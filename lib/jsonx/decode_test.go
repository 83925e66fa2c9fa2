package jsonx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDecodeNamesThePlaceAndTheCause(t *testing.T) {
	for input, want := range map[string]string{
		"":                         "f is empty",
		"{}\n{}":                   "f:2:1: a second JSON document",
		"{} x":                     "f:1:4: malformed JSON: text follows",
		`{"jobs": 1, "jobs": 2}`:   `f:1:13: duplicate key "jobs"`,
		`{"jobs": 1,}`:             "no comma before a closing bracket",
		"{\n// note\n}":            "JSON has no comments",
		`{"jobs": `:                "the text ends early",
		"{\"tags\": \"caf\xe9x\"}": "must be UTF-8",
		`{"job": 1}`:               `f:1:2: unknown key "job"; the nearest known one is "jobs"`,
		`{"jobs": "4"}`:            "f:1:10: jobs must be a whole number, not a string",
		`{"wait": "soon"}`:         `"soon" is not a duration`,
		`[]`:                       "the document must be an object, not an array",
	} {
		var v struct {
			Jobs int          `json:"jobs"`
			Wait Duration     `json:"wait"`
			Tags List[string] `json:"tags"`
		}
		if err := Decode("f", []byte(input), &v, Strict); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", input, err, want)
		}
	}
}

func TestObjectKeepsOrderAndDigits(t *testing.T) {
	var o Object
	if err := Decode("f", []byte(`{"z": 1.50, "a": 12345678901234567890123, "m": null}`), &o); err != nil {
		t.Fatal(err)
	}
	changed, _ := Marshal(o.With("z", []byte("2")).With("new", []byte("[]")).Without("m"))
	if want := `{"z":2,"a":12345678901234567890123,"new":[]}`; string(changed) != want {
		t.Errorf("got %s, want %s", changed, want)
	}
	if got := string(o.Get("z")); got != "1.50" {
		t.Errorf("the original now has %s", got)
	}
}

func TestOnlyAMissingFileIsAbsent(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("nowhere", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	for name, absent := range map[string]bool{"missing": true, "link": false, ".": false} {
		if _, err := ReadFile(filepath.Join(dir, name), MaxConfig); err == nil || errors.Is(err, fs.ErrNotExist) != absent {
			t.Errorf("%s: %v", name, err)
		}
	}
}
