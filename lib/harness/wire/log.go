package wire

import (
	"io/fs"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
)

// Follower reads a log that a harness is writing.
type Follower struct {
	Path   string
	offset int64
}

// Read calls each for the lines that are new. A log that cannot be read has none, for now.
func (f *Follower) Read(each func(line []byte)) {
	f.offset, _ = disk.ReadLines(f.Path, f.offset, func(line []byte) error {
		each(line)
		return nil
	})
}

// Find returns the files under dir that match a pattern. Nothing in dir is taken for a wildcard.
func Find(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}
