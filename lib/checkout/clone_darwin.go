package checkout

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the source's blocks, and reports whether the file system could.
func clone(source *os.File, root *os.Root, name string) bool {
	dir, err := root.Open(filepath.Dir(name))
	if err != nil {
		return false
	}
	defer dir.Close()
	return unix.Fclonefileat(int(source.Fd()), int(dir.Fd()), filepath.Base(name), 0) == nil
}
