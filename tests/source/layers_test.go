package source

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// layers reads the table of packages in lib/README.md, and returns each one's layer, from 1 at the top.
func layers(t *testing.T) map[string]int {
	manual, err := os.ReadFile(root + "/lib/README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(manual), "| Layer | Package | Job |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	named := regexp.MustCompile("`([a-z/]+)`")
	layerOf := map[string]int{}
	layer := 0
	for _, row := range strings.Split(strings.TrimSpace(table), "\n")[1:] {
		cells := strings.Split(row, "|")
		if strings.TrimSpace(cells[1]) != "" {
			layer++
		}
		for _, match := range named.FindAllStringSubmatch(cells[2], -1) {
			layerOf[match[1]] = layer
		}
	}
	return layerOf
}

func TestImportsFollowTheLayers(t *testing.T) {
	layerOf := layers(t)
	present := map[string]bool{}
	for _, f := range parse(t, "lib") {
		name := strings.TrimPrefix(path.Dir(f.path), "lib/")
		present[name] = true
		if layerOf[name] == 0 {
			t.Errorf("%s: lib/README.md gives its package no layer", f.path)
		}
		for _, spec := range f.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "fleetkit/lib/")
			if ours && !f.isTest() && layerOf[imported] < layerOf[name] {
				t.Errorf("%s imports %s, which is in a layer above its own", f.path, imported)
			}
		}
	}
	for name := range layerOf {
		if !present[name] {
			t.Errorf("lib/README.md names %s, which is no package", name)
		}
	}
}
