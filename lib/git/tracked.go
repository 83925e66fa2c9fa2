package git

import (
	"os"
	"path/filepath"
)

// Tracked reports whether a repository tracks the file at path, which need not exist. Git
// is run only where there is a repository.
func Tracked(path string) (bool, error) {
	parent, name := filepath.Dir(path), filepath.Base(path)
	dir, err := filepath.EvalSymlinks(parent)
	for ; err != nil; dir, err = filepath.EvalSymlinks(parent) {
		parent, name = filepath.Dir(parent), filepath.Join(filepath.Base(parent), name)
	}
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			files, err := At(top).list("ls-files", "-z", "--", filepath.Join(dir, name))
			return len(files) > 0, err
		}
		if top == filepath.Dir(top) {
			return false, nil
		}
	}
}
