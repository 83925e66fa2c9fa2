package git

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Entry is what a path holds in one commit. It is zero where the commit has no such path.
type Entry struct{ Mode, Object string }

// IsLink reports whether the object is the target of a symbolic link.
func (v Entry) IsLink() bool { return v.Mode == "120000" }

// IsBlob reports whether there is content to read, as there is not for a submodule.
func (v Entry) IsBlob() bool { return v.Object != "" && v.Mode != "160000" }

// Edit is a Change with the versions on both its sides.
type Edit struct {
	Change
	Old, New Entry
}

// Logged is one commit of a history.
type Logged struct {
	ID      string
	Parents []string
	Message string // its start, if it is long
	Edits   []Edit // For a merge, these are the paths that differ from every parent.
}

var rawEdits = []string{"-z", "--raw", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules=none"}

// Edits lists the paths that differ between two commits.
func (r Repo) Edits(from, to string) ([]Edit, error) {
	fields, err := r.list(slices.Concat([]string{"diff-tree", "-r"}, rawEdits, []string{from, to})...)
	var edits []Edit
	for pair := range slices.Chunk(fields, 2) {
		edits = append(edits, parseEdit(pair[0], pair[len(pair)-1]))
	}
	return edits, err
}

// History returns the commits that commit has and base lacks, newest first.
func (r Repo) History(base, commit string) ([]Logged, error) {
	log := []string{"log", "-c", "--root", "--no-show-signature", "--no-color", "--encoding=UTF-8", "--format=%H %P%n%<(1000,trunc)%B"}
	fields, err := r.list(slices.Concat(log, rawEdits, []string{commit, "^" + base, "--"})...)
	if err != nil {
		return nil, err
	}
	var history []Logged
	for i := 0; i < len(fields); i++ {
		field := strings.TrimPrefix(fields[i], "\n")
		if strings.HasPrefix(field, ":") {
			i++
			last := &history[len(history)-1]
			last.Edits = append(last.Edits, parseEdit(field, fields[i]))
		} else if field != "" {
			header, message, _ := strings.Cut(field, "\n")
			ids := strings.Fields(header)
			history = append(history, Logged{ID: ids[0], Parents: ids[1:], Message: strings.TrimSpace(message)})
		}
	}
	return history, nil
}

// parseEdit reads a line of git's raw format: a colon for each parent, then a mode for each side,
// an object for each side, and the status.
func parseEdit(line, name string) Edit {
	words := strings.Fields(strings.TrimLeft(line, ":"))
	sides := len(words) / 2
	version := func(side int) Entry {
		if words[side] == "000000" {
			return Entry{}
		}
		return Entry{words[side], words[sides+side]}
	}
	return Edit{Change{words[len(words)-1][:1], name}, version(0), version(sides - 1)}
}

// HasObject reports whether some file of a commit has that content.
func (r Repo) HasObject(commit, object string) (bool, error) {
	listing, err := r.output("ls-tree", "-r", "--full-tree", commit)
	return strings.Contains(listing, fmt.Sprintf(" %s\t", object)), err
}

// TakeBack makes paths of a checkout what they are in a commit, and deletes those that it lacks.
func (r Repo) TakeBack(commit string, paths []string) error {
	named := map[string]bool{}
	for _, name := range paths {
		named[path.Clean(name)] = true
	}

	// Where a file has become a directory, or the reverse, git refuses a path inside it.
	var outermost []string
	for name := range named {
		dir := path.Dir(name)
		for dir != "." && !named[dir] {
			dir = path.Dir(dir)
		}
		if dir == "." {
			outermost = append(outermost, name)
		}
	}
	return r.reading(strings.Join(outermost, "\x00")).run("restore", "--source="+commit, "--staged", "--worktree",
		"--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul")
}
