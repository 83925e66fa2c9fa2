package harness

import (
	"io/fs"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
)

// follower reads a log that a harness is writing.
type follower struct {
	path   string
	offset int64
}

// read calls each for the lines that are new. A log that cannot be read has none, for now.
func (f *follower) read(each func(line []byte)) {
	f.offset, _ = disk.ReadLines(f.path, f.offset, func(line []byte) error {
		each(line)
		return nil
	})
}

// find returns the files under dir that match a pattern. Nothing in dir is taken for a wildcard.
func find(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func sameDir(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}
