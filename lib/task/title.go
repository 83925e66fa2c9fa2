package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/jsonx"
)

// These keys are not in Spec, because earlier releases passed them through. So they are no part of
// a task's identity, and no value of them is refused.
const (
	titleKey        = "title"
	labelsKey       = "labels"
	checkTimeoutKey = "check_timeout"
	LadderKey       = "ladder"
)

// LenientKeys lists the keys of ours that take any value.
var LenientKeys = []string{titleKey, labelsKey, checkTimeoutKey, LadderKey}

// Title returns the title that the task was given, or "".
func (t *Task) Title() string { return scalarText(t.Field(titleKey)) }

// Headline names the task in one line: its title, or else the first line of its brief.
func (t *Task) Headline() string {
	text := cmp.Or(t.Title(), strings.TrimLeft(t.Brief, "# \t\r\n"))
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}

// FullBrief is the brief, under the title unless it holds that already. People often say what they
// want in the title alone, and give only details below it.
func (t *Task) FullBrief() string {
	if strings.Contains(t.Brief, t.Title()) {
		return t.Brief
	}
	return t.Title() + "\n\n" + t.Brief
}

// Labels returns the task's labels. They may be written as a list, as one string with commas, or as
// trackers export them: objects with a name.
func (t *Task) Labels() []string {
	var labels []string
	written := t.Field(labelsKey)
	for _, item := range itemsOf(written) {
		var named struct {
			Name string `json:"name"`
		}
		switch {
		case written.Kind() == '"':
			labels = strings.Split(scalarText(item), ",")
		case json.Unmarshal(item, &named) == nil:
			labels = append(labels, named.Name)
		default:
			labels = append(labels, scalarText(item))
		}
	}
	for i, label := range labels {
		labels[i] = strings.TrimSpace(label)
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == "" })
}

// HasLabel reports whether the task has a label, in any letter case.
func (t *Task) HasLabel(label string) bool {
	return slices.ContainsFunc(t.Labels(), func(own string) bool { return strings.EqualFold(own, label) })
}

// AddLabels adds those of the labels that the task lacks.
func (t *Task) AddLabels(labels []string) error {
	for _, label := range labels {
		if t.HasLabel(label) {
			continue
		}
		var list []any
		if t.Field(labelsKey).Kind() == '"' {
			for _, own := range t.Labels() {
				list = append(list, own)
			}
		} else {
			for _, item := range itemsOf(t.Field(labelsKey)) {
				list = append(list, item)
			}
		}
		if err := t.Set(labelsKey, append(list, label)); err != nil {
			return err
		}
	}
	return nil
}

// Relabel gives a stored task the title and the labels with which it was spawned again. It keeps the
// labels that it had, since those may have come from a flag that is not repeated.
func (t *Task) Relabel(respawned *Task) error {
	if respawned.Title() != "" {
		t.take(respawned, titleKey)
	}
	return t.AddLabels(respawned.Labels())
}

// take copies a field that is not in Spec, or its absence, from another task.
func (t *Task) take(from *Task, key string) {
	if written := from.Field(key); written != nil {
		t.fields = t.fields.With(key, written)
	} else {
		t.fields = t.fields.Without(key)
	}
}

// itemsOf returns the items of a list, or the one value that stands for it.
func itemsOf(value jsontext.Value) []jsontext.Value {
	var items jsonx.List[jsontext.Value]
	_ = json.Unmarshal(value, &items) // This fails only for a field that is absent.
	return items
}

// scalarText returns a string or a number as text, and anything else as "".
func scalarText(value jsontext.Value) string {
	if value.Kind() == '0' {
		return string(value)
	}
	var text string
	_ = json.Unmarshal(value, &text) // Another kind of value is somebody else's, and has no text.
	return strings.TrimSpace(text)
}
