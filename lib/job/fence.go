package job

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"fleetkit/lib/disk"
)

// fence replaces a directory by a copy of it. A program that is still at work there keeps the old
// one as its working directory, and its mount namespace shows the new one read-only. The path stays the
// same, because conversations and installed tools hold it. A fence that a kill has cut short is finished by the next.
func fence(dir string) error {
	// No task's id has a tilde, so neither name can be that of another task's workspace.
	old, copied := dir+"~fenced", dir+"~copy"
	if exists(dir) {
		if err := errors.Join(disk.RemoveAll(old), disk.CopyTree(context.Background(), dir, copied)); err != nil {
			return err
		}
		if err := os.Rename(dir, old); err != nil {
			return err
		}
	}
	if !exists(old) {
		return nil // The directory has been discarded.
	}
	if err := os.Rename(copied, dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = disk.RemoveAll(old) // The program may be filling it meanwhile.
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
