package source

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

const needsFile = "lib/task/need.go"

func TestEveryKindOfNeedHasItsCommandRun(t *testing.T) {
	scripts, err := filepath.Glob(filepath.Join(root, "tests/testdata/views/needs-of-*.txtar"))
	if err != nil {
		t.Fatal(err)
	}

	// A line that starts with ! expects the command to fail, so it does not count.
	follows := regexp.MustCompile(`(?m)^exec .*\bfollow ([a-z-]+) `)
	followed := map[string]bool{}
	for _, path := range scripts {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range follows.FindAllSubmatch(script, -1) {
			followed[string(match[1])] = true
		}
	}
	for name, kind := range declaredWords(t, needsFile) {
		if !followed[kind] {
			t.Errorf("no needs-of script brings about task.%s and runs `follow %s`", name, kind)
		}
	}
}

func TestTheSchemaListsExactlyTheKindsOfNeed(t *testing.T) {
	type schema struct {
		Properties map[string]schema
		Enum       []any
	}
	text, err := os.ReadFile(filepath.Join(root, "schemas/run.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	var run schema
	if err := json.Unmarshal(text, &run); err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, kind := range run.Properties["next"].Properties["kind"].Enum {
		listed = append(listed, kind.(string))
	}
	slices.Sort(listed)
	if declared := slices.Sorted(maps.Values(declaredWords(t, needsFile))); !slices.Equal(listed, declared) {
		t.Errorf("the schema has %v, and %s has %v", listed, needsFile, declared)
	}
}
