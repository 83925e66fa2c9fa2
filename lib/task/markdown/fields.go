package markdown

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// setAsideKey holds the keys of the front matter that have one of our names but are not applied.
const setAsideKey = "front_matter"

// frontMatter is what the front matter gives a task. The body adds to its first three fields.
type frontMatter struct {
	brief    string
	title    string
	doneWhen task.Contract

	fields   jsonx.Object
	setAside jsonx.Object
}

// textFields take only text, so a value such as 1.10 or true is read there as it is spelt.
var textFields = []string{"id", "title", "brief", "repo", "base", "done_when", "setup", "copy", "protect", "needs", "milestones", "lane", "plan"}

// fields sorts the keys of the front matter, whose lines are counted from the one given.
func (f *file) fields(mapping *yaml.Node, open int) (frontMatter, error) {
	var front frontMatter
	var values converter
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		line := open + mapping.Content[i].Line
		written, err := keyName(mapping.Content[i])
		if err != nil {
			return front, f.refuse(fault.BadTask, line, "%v", err)
		}
		key := cmp.Or(task.FieldNamed(written), written)
		if seen[key] {
			return front, f.refuse(fault.DuplicateKey, line, "duplicate key %.60q; keep one of the two", key)
		}
		seen[key] = true
		value, err := values.convert(mapping.Content[i+1], slices.Contains(textFields, key))
		if err != nil {
			return front, f.refuse(fault.BadValue, line, "%.60s: %v", key, err)
		}
		if err := f.addField(&front, line, jsonx.Member{Name: key, Value: value}); err != nil {
			return front, err
		}
	}
	return front, nil
}

func (f *file) addField(front *frontMatter, line int, field jsonx.Member) error {
	key := field.Name
	text := textOf(field.Value)
	switch {
	case task.IsStageKey(key) || key == task.FromFileKey || key == setAsideKey:
		f.notice(line, "%s is a key that only the fleet writes, so it is kept under %s; rename it to pass it through", key, setAsideKey)
		front.setAside = append(front.setAside, field)
	case task.FieldNamed(key) == "" || key == "labels":
		front.fields = append(front.fields, field)
	case field.Value.Kind() == 'n':
		// A template leaves keys with no value.
	case key == "id":
		if id := task.IDFromName(f.path); text != id {
			f.notice(line, "the id is the file's name, %s, so %.60s is kept under %s; rename the file to change the id", id, field.Value, setAsideKey)
			front.setAside = append(front.setAside, field)
		}
	case key == "title" && field.Value.Kind() == '"':
		front.title = strings.TrimSpace(text)
	case key == "title":
		f.notice(line, "the title is not text, so it is kept under %s; put quotes around it", setAsideKey)
		front.setAside = append(front.setAside, field)
	default:
		return f.addOwnField(front, line, field)
	}
	return nil
}

// textOf returns a JSON string's text, and "" for any other value.
func textOf(value jsontext.Value) string {
	var text string
	_ = json.Unmarshal(value, &text)
	return text
}

// addOwnField adds a field that changes the run, by the same rules as in JSON.
func (f *file) addOwnField(front *frontMatter, line int, field jsonx.Member) error {
	if field.Name == "design" || field.Name == "reread" {
		field.Value = asTruth(field.Value)
	}
	alone, err := parseFields("task", jsonx.Object{field})
	if err != nil && isAnotherTools(field) {
		f.notice(line, "%s: %.60s means nothing to the fleet, so it is kept under %s; if it is meant for the fleet: %s", field.Name, field.Value, setAsideKey, withoutPosition(err))
		front.setAside = append(front.setAside, field)
		return nil
	}
	if err != nil {
		return f.refuse(fault.From(err).Code, line, "%s", withoutPosition(err))
	}
	switch field.Name {
	case "brief":
		front.brief = strings.TrimSpace(alone.Brief)
		return nil
	case "done_when":
		front.doneWhen = f.withChecks(line, alone.DoneWhen)
		return nil
	case "milestones":
		for i, milestone := range alone.Milestones {
			alone.Milestones[i].DoneWhen = f.withChecks(line, milestone.DoneWhen)
		}
		field.Value = encode(alone.Milestones)
	case "needs":
		// A file's name may stand for the id that it gives.
		for i, name := range alone.Needs {
			if task.CheckID(name) != nil || strings.EqualFold(filepath.Ext(name), ".md") {
				alone.Needs[i] = task.IDFromName(strings.TrimSuffix(name, ".md") + ".md")
				field.Value = encode(alone.Needs)
			}
		}
	case "protect", "copy":
		if text := textOf(field.Value); strings.Contains(text, ", ") {
			f.notice(line, "%s is read as one pattern, commas and all; write a list as [%.60s]", field.Name, text)
		}
	}
	front.fields = append(front.fields, field)
	return nil
}

// withChecks reads the statements of a contract as the items of a list are read.
func (f *file) withChecks(line int, contract task.Contract) task.Contract {
	for i, clause := range contract {
		if clause.Run == "" {
			contract[i] = f.clause(line, clause.Statement, false)
		}
	}
	return contract
}

// asTruth reads the words that older YAML takes for true and false.
func asTruth(value jsontext.Value) jsontext.Value {
	switch strings.ToLower(textOf(value)) {
	case "true", "yes", "on":
		return encode(true)
	case "false", "no", "off":
		return encode(false)
	}
	return value
}

// withoutPosition drops the start of a message, which is a place in JSON that nobody wrote.
func withoutPosition(err error) string {
	_, message, _ := strings.Cut(err.Error(), ": ")
	return message
}

// isAnotherTools reports whether a value that we cannot take is plainly not meant for us. Where
// ignoring a slip would drop a limit, a check or a protection, it never is.
func isAnotherTools(field jsonx.Member) bool {
	switch field.Name {
	case "kind":
		return !resembles(field.Value, task.Ship, task.Scout)
	case "difficulty":
		return !resembles(field.Value, model.Easy, model.Moderate, model.Difficult)
	case "design":
		return !resembles(field.Value, "true", "false")
	case "rule", "plan":
		return true
	case "milestones":
		return !bytes.ContainsRune(field.Value, '{')
	case "budget":
		return !bytes.ContainsAny(field.Value, "{0123456789")
	}
	return false
}

// resembles reports whether a value holds one of our words, or is one slip of the hand away from one.
func resembles[Word ~string](value jsontext.Value, ours ...Word) bool {
	written := strings.ToLower(strings.Trim(string(value), `"[] .`))
	return slices.ContainsFunc(ours, func(word Word) bool {
		return strings.HasPrefix(written, string(word)) || isOneSlipApart(written, string(word))
	})
}

// isOneSlipApart allows one letter that is added, left out or changed, or two that are swapped.
func isOneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || (len(a) <= 1 && len(b) <= 1)
}
