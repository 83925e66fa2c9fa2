package git

import (
	"bufio"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unique"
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

// The limits of a listing, which is held in memory.
const (
	MaxListed     = 20_000  // edits and commits
	maxListedText = 2 << 20 // their paths and messages
)

// ErrTooMuch is the error of Edits and History for a listing that passes those limits.
var ErrTooMuch = errors.New("the listing is too large")

// Edits lists the paths that differ between two commits.
func (r Repo) Edits(from, to string) (edits []Edit, err error) {
	err = r.scanEdits(func(string) {}, func(edit Edit) { edits = append(edits, edit) }, []string{"diff-tree", "-r"}, from, to)
	return edits, err
}

// History returns the commits that commit has and base lacks, newest first.
func (r Repo) History(base, commit string) (history []Logged, err error) {
	addCommit := func(text string) {
		header, message, _ := strings.Cut(text, "\n")
		ids := strings.Fields(header)
		history = append(history, Logged{ID: ids[0], Parents: ids[1:], Message: strings.TrimSpace(message)})
	}
	addEdit := func(edit Edit) {
		last := &history[len(history)-1]
		last.Edits = append(last.Edits, edit)
	}
	log := []string{"log", "-c", "--root", "--no-show-signature", "--no-color", "--encoding=UTF-8", "--format=%H %P%n%<(1000,trunc)%B"}
	err = r.scanEdits(addCommit, addEdit, log, commit, "^"+base, "--")
	return history, err
}

// scanEdits reads git's raw format, in which a commit's own text stands before its edits.
func (r Repo) scanEdits(commit func(string), edit func(Edit), command []string, revisions ...string) error {
	return r.scan(func(output *bufio.Reader) error {
		next := func() (string, bool) {
			field, err := output.ReadString(0)
			return strings.TrimSuffix(field, "\x00"), err == nil
		}
		listed, text := 0, 0
		for field, more := next(); more; field, more = next() {
			field = strings.TrimPrefix(field, "\n")
			switch {
			case field == "":
				continue
			case strings.HasPrefix(field, ":"):
				name, _ := next()
				edit(parseEdit(field, name))
				text += len(name)
			default:
				// Git pads a message to the length at which it would cut it.
				field = strings.Clone(strings.TrimRight(field, " "))
				commit(field)
				text += len(field)
			}
			listed++
			if listed > MaxListed || text > maxListedText {
				return ErrTooMuch
			}
		}
		return nil
	}, slices.Concat(command, rawEdits, revisions)...)
}

// parseEdit reads a line of git's raw format: a colon for each parent, then a mode for each side,
// an object for each side, and the status.
func parseEdit(line, name string) Edit {
	words := strings.Fields(strings.TrimLeft(line, ":"))

	// A change may have very many files, so nothing that is kept may keep the whole line.
	shared := func(word string) string { return unique.Make(word).Value() }
	sides := len(words) / 2
	version := func(side int) Entry {
		if words[side] == "000000" {
			return Entry{}
		}
		return Entry{shared(words[side]), strings.Clone(words[sides+side])}
	}
	return Edit{Change{shared(words[len(words)-1][:1]), name}, version(0), version(sides - 1)}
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

	// Git takes several KiB for each path that it is given.
	for some := range slices.Chunk(outermost, 2000) {
		err := r.reading(strings.Join(some, "\x00")).run("restore", "--source="+commit, "--staged", "--worktree",
			"--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul")
		if err != nil {
			return err
		}
	}
	return nil
}
