// Package disk owns durable writes, logs of lines, and file locks.
//
// A file is replaced by writing a temporary one, syncing it, renaming it and syncing the
// directory, so a crash at any moment leaves the old content or the new. A log is appended to
// under a lock, and a line that a crash has torn spoils no other. A lock is an flock, which the
// kernel frees when its last holder dies, so no lock is ever stale.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/natefinch/atomic"
)

// Modes of everything under a home's state.
const (
	PrivateDir  fs.FileMode = 0o700
	PrivateFile fs.FileMode = 0o600
)

// Write replaces a file atomically and durably. An existing file keeps its mode, a new one
// gets the given mode, and a symbolic link stays a link to the new content.
func Write(path string, data []byte, mode fs.FileMode) error {
	target, err := filepath.EvalSymlinks(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		target, err = path, MkdirAll(filepath.Dir(path))
	}
	if err == nil {
		err = atomic.WriteFile(target, bytes.NewReader(data))
	}
	if err == nil && isNew && mode != PrivateFile { // The library makes every new file private.
		err = os.Chmod(target, mode)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; check its permissions and the free space", path, err)
	}
	return SyncDir(filepath.Dir(target))
}

// MkdirAll durably creates a private directory and its missing parents.
func MkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(dir)
	if err := MkdirAll(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, PrivateDir); err != nil {
		return err
	}
	return SyncDir(parent)
}

// SyncDir makes the creations, renames and removals in a directory durable.
func SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	err = d.Sync()
	// Some file systems cannot sync a directory, and there is nothing more to be done on those.
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// Open opens a private file, creating it and its directory when they are missing.
func Open(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, flag|os.O_CREATE, PrivateFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = MkdirAll(filepath.Dir(path)); err == nil {
			f, err = os.OpenFile(path, flag|os.O_CREATE, PrivateFile)
		}
	}
	return f, err
}

// Remove deletes a file that may be gone already.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	return nil
}

// RemoveAll deletes a tree, even one in which a tool has made directories read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, PrivateDir) // What still cannot be deleted is reported below.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
