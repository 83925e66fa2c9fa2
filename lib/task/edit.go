package task

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/jsonx"
)

// Edit is a change to a task that has a run.
type Edit struct {
	From    *Task
	Keys    []string // Each is taken as From has it, or is removed if From lacks it.
	Project *Project // The run's settings from then on.
	By      Caller
}

// RoutingKeys are those for which an edited task is routed anew.
var RoutingKeys = []string{"use", LadderKey, "rule", "difficulty", "kind"}

// Setups counts the edits of what a run copies and sets up, and how far its worktree has followed them.
type Setups struct {
	Edits    int  `json:"edits,omitzero"`
	Applied  int  `json:"applied,omitzero"`
	Underway bool `json:"underway,omitzero"` // What is uncommitted in the worktree is the setup's, and no work.
}

// Keys lists the keys of ours that a person may write, but for the id.
var Keys = sync.OnceValue(func() []string { return slices.Concat(specKeys()[1:], LenientKeys) })

// Differences lists the keys of ours whose meaning differs between two tasks.
func (t *Task) Differences(other *Task) []string {
	ours, theirs := t.meaning(), other.meaning()
	var keys []string
	for _, key := range Keys() {
		if !bytes.Equal(ours.Get(key), theirs.Get(key)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// meaning returns a task's fields, each in one spelling.
func (t *Task) meaning() jsonx.Object {
	spec := t.Spec
	spec.Repo = t.RepoDir()
	spec.Base = cmp.Or(spec.Base, "HEAD")
	spec.Kind = cmp.Or(spec.Kind, Ship)

	var fields jsonx.Object
	text, _ := jsonx.Marshal(spec) // A Spec holds nothing that cannot be encoded.
	_ = json.Unmarshal(text, &fields)

	// An empty setup or copy is not the same as none, since it overrides the project's.
	for _, key := range slices.Concat([]string{"setup", "copy"}, LenientKeys) {
		if fields.Get(key) == nil && t.Has(key) {
			value := t.Field(key).Clone()
			_ = value.Canonicalize() // It was parsed as JSON.
			fields = fields.With(key, value)
		}
	}
	return fields
}

// Edit changes a task that has a run. New terms, or a new setup, void its verdict.
func (t *Task) Edit(e Edit) error {
	before := t.Clone()
	for _, key := range e.Keys {
		var value any
		if e.From.Has(key) {
			value = e.From.Field(key)
		}
		if err := t.Set(key, value); err != nil {
			return err
		}
	}
	if slices.Contains(e.Keys, checkTimeoutKey) {
		t.TakeCheckTimeout(e.From)
	}
	t.Run.Project = e.Project

	if t.ownRevision() != before.ownRevision() {
		was := Amendment{At: Now(), Agent: e.By, Brief: before.Brief, DoneWhen: before.DoneWhen, Protect: before.Protect}
		t.Run.Amendments = append(t.Run.Amendments, was)
	}
	if t.SetupCommand() != before.SetupCommand() || !slices.Equal(t.CopyPatterns(), before.CopyPatterns()) {
		t.Run.Setups.Edits++
	}
	return t.Validate()
}

// AffectsWork reports whether a key says more than how a task is shown.
func AffectsWork(key string) bool { return key != titleKey && key != labelsKey }

// Clone returns a copy of a stored task, which can be edited without changing this one.
func (t *Task) Clone() *Task {
	clone, run := *t, *t.Run
	run.Amendments = slices.Clip(run.Amendments)
	clone.Run = &run
	if t.Audit != nil {
		clone.Audit = new(*t.Audit)
	}
	return &clone
}

// Terms writes out a task as a person would.
func Terms(brief string, contract Contract, protect []string) string {
	var clauses []string
	for _, command := range contract.Checks() {
		clauses = append(clauses, "`"+command+"` passes")
	}
	clauses = append(clauses, contract.Statements()...)
	for _, glob := range protect {
		clauses = append(clauses, "No file that matches "+glob+" is changed or deleted")
	}
	if clauses == nil {
		return brief
	}
	return brief + "\n\nDone when:\n- " + strings.Join(clauses, "\n- ")
}

// Terms writes out all that the work is held to.
func (t *Task) Terms() string { return Terms(t.FullBrief(), t.Contract(), t.Protected()) }

func sameJSON(a, b any) bool {
	first, _ := jsonx.Marshal(a) // These are parts of a record, which can all be encoded.
	second, _ := jsonx.Marshal(b)
	return bytes.Equal(first, second)
}
