package audit

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
)

// patch is the diff as an auditor may see it. It is kept in a file, since it may be of any size.
type patch struct {
	path    string
	parts   []patchPart
	size    int64
	renames map[string]string // from the new path to the old
	skips   map[string]bool   // the files to which a line is added that turns a test off

	testsGained map[string]int // by file: the tests that are added, less those that are removed
}

// patchPart is where one file's diff stands in the patch.
type patchPart struct {
	path         string
	offset, size int64
}

// writePatch streams the diff into a file, without what is large, binary or secret.
func (c *change) writePatch(path string) (*patch, error) {
	p := &patch{path: path, renames: map[string]string{}, skips: map[string]bool{}, testsGained: map[string]int{}}
	if len(c.edits) == 0 {
		return p, nil
	}
	file, err := disk.Open(path, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	output := bufio.NewWriter(file)
	write := func(text string) {
		n, _ := output.WriteString(c.secrets.redact(text)) // Flush reports a failure.
		p.parts[len(p.parts)-1].size += int64(n)
		p.size += int64(n)
	}

	large, hidden := c.unshown()
	var current, whyHidden string
	beginFile := func(f git.PatchFile) {
		current = f.Path
		whyHidden = cmp.Or(hidden[f.Path], hidden[f.RenamedFrom])
		if f.RenamedFrom != "" {
			p.renames[f.Path] = f.RenamedFrom
		}
		p.parts = append(p.parts, patchPart{path: f.Path, offset: p.size})
		write(f.Header)
		if whyHidden != "" {
			write("(" + whyHidden + ")\n")
		}
	}
	addLine := func(line []byte) {
		if whyHidden != "" {
			return
		}
		if turnsTestOff(current, line) {
			p.skips[current] = true
		}
		if gained := testsGained(current, line); gained != 0 {
			p.testsGained[current] += gained
		}
		write(string(line))
	}
	err = c.repo.Patch(c.base, c.commit, large, beginFile, addLine)
	return p, errors.Join(err, output.Flush(), file.Close())
}

// unshown returns the files that are too large to compare, and says of others why their lines are left out.
func (c *change) unshown() (large []string, hidden map[string]string) {
	hidden = map[string]string{}
	for _, edit := range c.edits {
		switch before, after := c.sides(edit); {
		case max(before.size, after.size) > largeFile:
			large = append(large, edit.Path)
		case c.wholeSecret(edit):
			hidden[edit.Path] = "content withheld, as it may be secret"
		case before.binary || after.binary:
			hidden[edit.Path] = "binary content"
		}
	}
	return large, hidden
}

// wholeSecret reports whether a file cannot be shown with only its known secrets taken out.
func (c *change) wholeSecret(edit git.Edit) bool {
	return secretName(edit.Path) || !c.secrets.knows(c.secretsIn[edit.Old.Object]) || !c.secrets.knows(c.secretsIn[edit.New.Object])
}

// smallest returns the diffs of as many files as fit in a limit, in the order of the patch. What a
// person would have written is small, and what a tool made is large.
func (p *patch) smallest(limit int64) (text string, leftOut int, err error) {
	if len(p.parts) == 0 {
		return "", 0, nil
	}
	var chosen []patchPart
	for _, part := range slices.SortedStableFunc(slices.Values(p.parts), func(a, b patchPart) int { return cmp.Compare(a.size, b.size) }) {
		if part.size <= limit && installedDir(part.path) == "" {
			chosen = append(chosen, part)
			limit -= part.size
		}
	}
	slices.SortFunc(chosen, func(a, b patchPart) int { return cmp.Compare(a.offset, b.offset) })

	file, err := os.Open(p.path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	var shown strings.Builder
	for _, part := range chosen {
		data := make([]byte, part.size)
		if _, err := file.ReadAt(data, part.offset); err != nil {
			return "", 0, err
		}
		shown.Write(data)
	}
	return shown.String(), len(p.parts) - len(chosen), nil
}

// listedFile is a line of the list of changed files.
type listedFile struct{ what, path, size string }

func (f listedFile) String() string { return f.what + ": " + f.path + f.size }

// listFiles describes each changed file. A renamed one is listed once.
func (c *change) listFiles(p *patch) iter.Seq[listedFile] {
	words := map[string]string{"A": "added", "D": "deleted", "M": "modified", "T": "changed in type"}
	renamedAway := map[string]bool{}
	for _, old := range p.renames {
		renamedAway[old] = true
	}
	describe := func(edit git.Edit) listedFile {
		file := listedFile{what: words[edit.Status], path: edit.Path}
		if old, renamed := p.renames[edit.Path]; renamed {
			file = listedFile{what: "renamed", path: old + " -> " + edit.Path}
		}
		if before, after := c.sides(edit); max(before.size, after.size) > largeFile {
			file.size = fmt.Sprintf(" (%d bytes, was %d; too large for the diff)", after.size, before.size)
		} else if edit.New.IsBlob() {
			file.size = fmt.Sprintf(" (%d bytes)", after.size)
		}
		return file
	}
	return func(yield func(listedFile) bool) {
		for _, edit := range c.edits {
			if !renamedAway[edit.Path] && !yield(describe(edit)) {
				return
			}
		}
	}
}
