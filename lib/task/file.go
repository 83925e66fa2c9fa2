package task

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// FromFileKey is the key of a task's FromFile. It is not in Spec, so it is no part of the identity.
const FromFileKey = "from_file"

// FromFile says that a task was made from a file that names it. Such names repeat from one
// repository to the next, so its id and its needs are those of its own repository.
type FromFile struct {
	Name string `json:"name"`

	// Former is the Revision that the first release gave the same Markdown, which it read with
	// other rules. A run that began with that revision is this task's run.
	Former string `json:"former,omitzero"`
}

// FromFile returns the zero value for a task that was written as JSON.
func (t *Task) FromFile() FromFile {
	var from FromFile
	if err := json.Unmarshal(t.Field(FromFileKey), &from); err != nil {
		return FromFile{} // The key used to pass through, so the value may be somebody else's.
	}
	return from
}

// IsRereadingOf reports whether a task is today's reading of the very file from which the first
// release made an earlier one.
func (t *Task) IsRereadingOf(earlier *Task) bool {
	former := t.FromFile().Former
	if former == "" || earlier.FromFile().Name != "" {
		return false
	}
	first := earlier.Submitted()
	if r := earlier.Run; r != nil && len(r.Amendments) > 0 {
		was := r.Amendments[0]
		first = &Task{Spec: Spec{Brief: was.Brief, DoneWhen: was.DoneWhen, Protect: was.Protect}}
	}
	return first.Revision() == former
}

// TakeFromFile notes on a stored task which file it has been updated from.
func (t *Task) TakeFromFile(edited *Task) { t.take(edited, FromFileKey) }

// IsMarkdown reports whether a file's name says that it is a Markdown task.
func IsMarkdown(path string) bool {
	return slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(path)))
}

// FieldNamed returns the key of the field that a person means by a name, in any letter case and
// with any separators. It returns "" for a name that is not ours.
func FieldNamed(name string) string {
	loose := looseSpelling(name)
	for _, key := range LenientKeys {
		if loose == looseSpelling(key) {
			return key
		}
	}
	return keysByLooseSpelling()[loose]
}

// IsStageKey reports whether a key is one that the stages of the pipe write.
func IsStageKey(key string) bool { return slices.Contains(stageKeys, key) }
