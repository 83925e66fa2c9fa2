package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Touch makes an empty file, durably, unless it is there.
func Touch(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	f, err := Open(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	f.Close()
	return SyncDir(filepath.Dir(path))
}

// Link gives a file another name, durably.
func Link(file, name string) error {
	dir := filepath.Dir(name)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	if err := os.Link(file, name); err != nil {
		return err
	}
	return SyncDir(dir)
}

// Names lists a directory that need not exist, in order and without hidden files.
func Names(dir string) ([]string, error) {
	d, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer d.Close()
	all, err := d.Readdirnames(0)
	slices.Sort(all)
	return slices.DeleteFunc(all, func(name string) bool { return strings.HasPrefix(name, ".") }), err
}

// Same reports whether two paths lead to one file or directory.
func Same(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
