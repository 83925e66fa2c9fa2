// Package task defines the record that travels down the pipe and is stored for each run.
package task

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// Task is what a person submitted, plus the key that each stage added.
type Task struct {
	// Spec is a reading of the submitted fields. Change those with Set.
	Spec
	Stages

	// fields is what is written back, so that unknown keys and big numbers pass unchanged.
	fields jsonx.Object
}

// Stages holds the keys that the stages add.
type Stages struct {
	Route  *Route       `json:"route,omitzero"`
	Run    *Run         `json:"run,omitzero"`
	Audit  *Audit       `json:"audit,omitzero"`
	Landed *Landed      `json:"landed,omitzero"`
	DryRun *DryRun      `json:"dry_run,omitzero"`
	Sent   *Receipt     `json:"sent,omitzero"`  // of the message that control send was given; never stored
	Error  *fault.Error `json:"error,omitzero"` // of this pass through the pipe; never stored
}

var stageKeys = jsonx.Keys(reflect.TypeFor[Stages]())

// Landed says where a task's work went.
type Landed struct {
	Commit string `json:"commit"`
	Into   string `json:"into"`
	Work   string `json:"work,omitzero"` // the run's commit, which Commit is or contains
	At     Time   `json:"at,omitzero"`
	// Fetched says that it landed in the repository of the home that sent the task here.
	Fetched bool `json:"fetched,omitzero"`
}

// DryRun is what spawn would start.
type DryRun struct {
	Harness    string   `json:"harness"`
	Model      string   `json:"model,omitzero"`
	Argv       []string `json:"argv"`
	Worktree   string   `json:"worktree"`
	Branch     string   `json:"branch"`
	BaseCommit string   `json:"base_commit"`
}

// New returns a task with the given fields.
func New(spec Spec) (*Task, error) {
	text, err := jsonx.Marshal(spec)
	if err != nil {
		return nil, err
	}
	return Parse(jsonx.Item{At: jsonx.Start("task"), Text: text})
}

// Parse reads a task. Even with an error it returns one, holding what could be read, so
// that the error can be reported on it.
func Parse(item jsonx.Item) (*Task, error) {
	t := &Task{}
	if err := item.Decode(&t.fields); err != nil {
		return &Task{}, err
	}
	var typed struct {
		Spec
		Stages
	}
	err := item.Redecode(&typed)
	if err == nil {
		err = checkInner(item, t.fields)
	}
	if t.fields = t.fields.Without(stageKeys...); err != nil {
		// A fault that an earlier stage has reported is passed on, not found again.
		var known struct {
			Error *fault.Error `json:"error"`
		}
		_ = json.Unmarshal(t.fields.Get("id"), &t.ID)
		if item.Decode(&known) == nil && known.Error != nil {
			t.Error, err = known.Error, nil
		}
		return t, err
	}
	t.Spec, t.Stages = typed.Spec, typed.Stages
	return t, nil
}

// checkInner refuses an unknown key inside one of our fields, where ignoring it would drop a
// limit or a check.
func checkInner(item jsonx.Item, fields jsonx.Object) error {
	if fields.Get("budget") == nil && fields.Get("loop") == nil && fields.Get("milestones") == nil {
		return nil
	}
	var inner struct {
		Budget     home.Budget    `json:"budget"`
		Loop       *Loop          `json:"loop"`
		Milestones []Milestone    `json:"milestones"`
		Rest       jsontext.Value `json:",embed"`
	}
	return item.At.Decode(item.Text, &inner, jsonx.Strict)
}

// Set changes a submitted field; a nil value removes it.
func (t *Task) Set(name string, value any) error {
	fields := t.fields.Without(name)
	if value != nil {
		text, err := jsonx.Marshal(value)
		if err != nil {
			return err
		}
		fields = t.fields.With(name, text)
	}
	text, err := jsonx.Marshal(fields)
	if err != nil {
		return err
	}
	var spec Spec
	item := jsonx.Item{At: jsonx.Start("task"), Text: text}
	if err := cmp.Or(item.Decode(&spec), checkInner(item, fields)); err != nil {
		return err
	}
	t.Spec, t.fields = spec, fields
	return nil
}

// Field returns a submitted field as it was written, or nil.
func (t *Task) Field(name string) jsontext.Value { return t.fields.Get(name) }

// Carry gives a stored task the fields of its piped copy that are not ours, so that they
// too reach the end of the pipe.
func (t *Task) Carry(piped *Task) {
	for _, m := range piped.fields {
		if !slices.Contains(specKeys(), m.Name) {
			t.fields = t.fields.With(m.Name, m.Value)
		}
	}
}

// Submitted returns a copy without what the stages added.
func (t *Task) Submitted() *Task { return &Task{Spec: t.Spec, fields: t.fields} }

// MarshalJSONTo writes the submitted fields in their order, then the stages' keys.
func (t *Task) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := t.fields.Begin(enc); err != nil {
		return err
	}
	stages := reflect.ValueOf(&t.Stages).Elem()
	for i, key := range stageKeys {
		if stage := stages.Field(i); !stage.IsNil() {
			if err := errors.Join(enc.WriteToken(jsontext.String(key)), json.MarshalEncode(enc, stage.Interface())); err != nil {
				return err
			}
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

// UnmarshalJSONFrom reads a task that we wrote. Input from people goes through Parse.
func (t *Task) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var read struct {
		Stages
		Rest jsontext.Value `json:",embed"`
	}
	if err := json.UnmarshalDecode(dec, &read); err != nil {
		return err
	}
	if *t = (Task{Stages: read.Stages}); read.Rest == nil {
		return nil
	}
	if err := json.Unmarshal(read.Rest, &t.fields); err != nil {
		return err
	}
	return json.Unmarshal(read.Rest, &t.Spec)
}
