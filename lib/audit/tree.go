package audit

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"fleetkit/lib/disk"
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

// contents yields each file of at most limit bytes, with its name in the checkout. It follows no
// link, since that could lead anywhere.
func contents(dir string, limit int64) iter.Seq2[string, io.Reader] {
	return func(yield func(string, io.Reader) bool) {
		for path, info := range files(dir) {
			if !info.Mode().IsRegular() || info.Size() > limit {
				continue
			}
			file, err := os.Open(path)
			if err != nil {
				continue
			}
			more := yield(strings.TrimPrefix(path, dir+"/"), file)
			file.Close()
			if !more {
				return
			}
		}
	}
}

// withholdSecrets takes the secrets that a change touches out of the files of an auditor's checkout,
// where its tools would hand them to the model.
func (c *change) withholdSecrets(dir string) error {
	for _, edit := range c.edits {
		if !edit.New.IsBlob() || edit.New.IsLink() || (len(c.secretsIn[edit.New.Object]) == 0 && !secretName(edit.Path)) {
			continue
		}
		path := filepath.Join(dir, edit.Path)
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue // A sparse checkout lacks it.
		}
		text := withheld + "\n"
		if info.Size() <= largeFile && !c.wholeSecret(edit) {
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			text = c.secrets.redact(string(content))
		}
		if err := os.WriteFile(path, []byte(text), disk.PrivateFile); err != nil {
			return err
		}
	}
	return nil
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
