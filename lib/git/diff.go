package git

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// plainDiff keeps attributes and config from hiding or rewriting a change.
var plainDiff = []string{
	"--text", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--no-relative",
	"--ignore-submodules=none", "--src-prefix=a/", "--dst-prefix=b/",
}

// Change is one path that differs between two commits. A rename is a deletion and an addition.
type Change struct {
	Status string // A, D, M or T, as git has them
	Path   string
}

// Changes lists the paths that differ between two commits.
func (r Repo) Changes(from, to string) ([]Change, error) {
	fields, err := r.list("diff-tree", "-z", "-r", "--name-status", "--no-renames", "--ignore-submodules=none", from, to)
	var changes []Change
	for pair := range slices.Chunk(fields, 2) {
		changes = append(changes, Change{pair[0], pair[len(pair)-1]})
	}
	return changes, err
}

// Diff returns the patch between two commits, or with one, from it to the tracked files.
// Whether a file is binary is decided by its bytes alone.
func (r Repo) Diff(commits ...string) (string, error) {
	patch, err := r.output(slices.Concat([]string{"diff"}, plainDiff, commits, []string{"--"})...)
	const header = "\ndiff --git "
	files := strings.Split(patch, header)
	for i, file := range files {
		if head, body, ok := strings.Cut(file, "\n@@"); ok && strings.Contains(body, "\x00") && !utf8.ValidString(body) {
			files[i] = fmt.Sprintf("%s\n(binary content, %d bytes of patch)", head, len(body))
			if i == len(files)-1 {
				files[i] += "\n"
			}
		}
	}
	return strings.Join(files, header), err
}
