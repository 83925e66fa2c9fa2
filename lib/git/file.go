package git

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// ErrTooLarge is the error of File for a file that is over the limit.
var ErrTooLarge = errors.New("the file is too large")

// File returns a file of at most limit bytes as a commit has it, following links that stay inside
// the commit. The error is fs.ErrNotExist only when the commit has nothing of that name.
func (r Repo) File(commit, name string, limit int64) ([]byte, error) {
	answer, err := r.reading(commit+":"+name+"\n").line("cat-file", "--batch-check", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	if answer == commit+":"+name+" missing" {
		return nil, fs.ErrNotExist
	}
	var object string
	var size int64
	if _, err := fmt.Fscanf(strings.NewReader(answer), "%s blob %d", &object, &size); err != nil {
		return nil, errors.New("it is a directory, or a link to no file of the commit; commit a file in its place")
	}
	if size > limit {
		return nil, ErrTooLarge
	}
	content, err := r.output("cat-file", "blob", object)
	return []byte(content), err
}

// Paths returns the names of all the files and directories in a commit, sorted.
func (r Repo) Paths(commit string) ([]string, error) {
	names, err := r.list("ls-tree", "-r", "-t", "-z", "--name-only", "--full-tree", commit)
	slices.Sort(names)
	return names, err
}
