package git

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// takeLargeFiles copies into r the Git LFS objects that only a clone has. A pack brings just their pointers.
func (r Repo) takeLargeFiles(clone Repo) error {
	const store = "lfs/objects"
	root, err := os.OpenRoot(filepath.Join(adminDir(clone.Dir), store))
	if err != nil {
		return nil //nolint:nilerr // The clone has no use for LFS.
	}
	defer root.Close()
	common, err := r.commonDir()
	if err != nil {
		return err
	}
	names, err := fs.Glob(root.FS(), "??/??/*")
	for _, name := range names {
		kept := filepath.Join(common, store, name)
		if _, err := os.Lstat(kept); err == nil {
			continue
		}
		if err := copyObject(root, name, kept); err != nil {
			return fmt.Errorf("cannot keep the LFS object %s: %w", filepath.Base(name), err)
		}
	}
	return err
}

// copyObject passes over a file that is not named by its hash, since git-lfs would trust the name.
func copyObject(root *os.Root, name, to string) error {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return err
	}
	f, err := root.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, f)
	if err != nil || hex.EncodeToString(sum.Sum(nil)) != filepath.Base(name) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return atomic.WriteFile(to, io.NewSectionReader(f, 0, size))
}
