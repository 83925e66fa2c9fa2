package audit

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// maxSearched is the largest file that is searched for quotes. A larger one can still be
// quoted from the result of the tool that read it.
const maxSearched = 16 << 20

// files yields all that is in a checkout but its directories and git's own.
func files(dir string) iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				return nil // What cannot be read is no evidence, and its absence changes the fingerprint.
			}
			if d.IsDir() && path == filepath.Join(dir, ".git") {
				return fs.SkipDir
			}
			if info, err := d.Info(); err == nil && !d.IsDir() && !yield(path, info) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// contents yields the text of each file. It follows no link, since that could lead anywhere.
func contents(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for path, info := range files(dir) {
			if !info.Mode().IsRegular() || info.Size() > maxSearched {
				continue
			}
			if data, err := os.ReadFile(path); err == nil && !yield(string(data)) {
				return
			}
		}
	}
}

// fingerprint changes when any file of a checkout is written, even an ignored one, or one that is then
// put back as it was. It does not ask git, whose view the auditor could change too.
func fingerprint(dir string) string {
	sum := sha256.New()
	for path, info := range files(dir) {
		fmt.Fprintln(sum, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
	}
	return string(sum.Sum(nil))
}
