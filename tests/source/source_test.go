// Package source holds the rules that the Go source keeps to, where no linter knows them.
package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

var positions = token.NewFileSet()

// file is one parsed Go file, by its path from the top of the project.
type file struct {
	path string
	*ast.File
}

func (f file) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

// parse returns the Go files under some top-level directories.
func parse(t *testing.T, dirs ...string) []file {
	t.Helper()
	var files []file
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" {
			return err
		}
		parsed, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
		files = append(files, file{strings.TrimPrefix(path, root+"/"), parsed})
		return err
	}
	for _, dir := range dirs {
		if err := filepath.WalkDir(filepath.Join(root, dir), visit); err != nil {
			t.Fatal(err)
		}
	}
	if len(files) == 0 {
		t.Fatalf("no Go files under %v", dirs)
	}
	return files
}
