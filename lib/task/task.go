// Package task defines the record that travels down the pipe and is stored for each run.
package task

import (
	"cmp"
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
	// Spec holds the submitted fields that we know, parsed. Change those with Set.
	Spec
	Stages

	// fields is what is written back, so that unknown keys and big numbers pass unchanged.
	fields jsonx.Object
	// home is the one through which a stored task is reached. See SeenFrom.
	home *home.Home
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
		err = checkInnerKeys(item, t.fields)
	}
	t.fields = t.fields.Without(stageKeys...)
	if err != nil {
		return t, t.salvage(item, err)
	}
	t.Spec = typed.Spec
	t.Stages = typed.Stages
	return t, nil
}

// salvage reads the id of a task that could not be parsed, and returns the error to report. There
// is none when an earlier stage has reported it: the task then carries that stage's error on.
func (t *Task) salvage(item jsonx.Item, parseErr error) error {
	_ = json.Unmarshal(t.fields.Get("id"), &t.ID) // The id may be the very thing that is wrong.
	var reported struct {
		Error *fault.Error `json:"error"`
	}
	if item.Decode(&reported) != nil || reported.Error == nil {
		return parseErr
	}
	t.Error = reported.Error
	return nil
}

// checkInnerKeys refuses an unknown key inside one of our fields, where ignoring it would drop a
// limit or a check.
func checkInnerKeys(item jsonx.Item, fields jsonx.Object) error {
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
	if err := cmp.Or(item.Decode(&spec), checkInnerKeys(item, fields)); err != nil {
		return err
	}
	t.Spec, t.fields = spec, fields
	return nil
}

// Field returns a submitted field as it was written, or nil.
func (t *Task) Field(name string) jsontext.Value { return t.fields.Get(name) }

// Has reports whether a field is written, with any value but null.
func (t *Task) Has(name string) bool {
	value := t.Field(name)
	return value != nil && value.Kind() != 'n'
}

// Carry gives a stored task the fields of its piped copy that are not ours, so that they
// too reach the end of the pipe.
func (t *Task) Carry(piped *Task) {
	fields := slices.Clone(t.fields) // Copies of a task share its fields.
	position := make(map[string]int, len(fields))
	for i, field := range fields {
		position[field.Name] = i
	}
	for _, field := range piped.fields.Without(specKeys()...) {
		if i, stored := position[field.Name]; stored {
			fields[i] = field
		} else {
			fields = append(fields, field)
		}
	}
	t.fields = fields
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
		value := stages.Field(i)
		if value.IsNil() {
			continue
		}
		if err := enc.WriteToken(jsontext.String(key)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, value.Interface()); err != nil {
			return err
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
	*t = Task{Stages: read.Stages}
	if read.Rest == nil {
		return nil
	}
	if err := json.Unmarshal(read.Rest, &t.fields); err != nil {
		return err
	}
	return json.Unmarshal(read.Rest, &t.Spec)
}
