package task

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
)

// IsMarkdown reports whether a file's name says that it is a Markdown task.
func IsMarkdown(path string) bool {
	return slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(path)))
}

// FromMarkdown reads a file as one task. Its name gives the id, the list under a "Done when"
// heading or line is the contract, and the rest is the brief.
func FromMarkdown(path string, data []byte) (*Task, error) {
	lines, err := jsonx.Lines(path, data)
	if err != nil {
		return nil, err
	}
	spec := Spec{ID: idFromName(path)}
	var brief []string
	var fence string
	for i := 0; i < len(lines); i++ {
		inline, isLabel := doneWhenLabel(lines[i])
		fence = nextFence(fence, lines[i])
		if fence != "" || !isLabel {
			brief = append(brief, lines[i])
			continue
		}
		items, linesTaken := listItems(lines[i+1:])
		if inline != "" {
			items = slices.Insert(items, 0, inline)
		}
		if len(items) == 0 {
			return nil, fault.Refuse(fault.BadTask, `%s:%d: no list follows "Done when"; start each condition with "- "`, path, i+1)
		}
		for _, item := range items {
			spec.DoneWhen = append(spec.DoneWhen, ParseClause(item))
		}
		i += linesTaken
	}
	var limit jsontext.Value
	spec.Brief, limit = cutCheckTimeout(strings.TrimSpace(strings.Join(brief, "\n")))
	t, err := New(spec)
	if err == nil && limit != nil {
		t.fields = t.fields.With(checkTimeoutKey, limit)
	}
	return t, err
}

// cutCheckTimeout takes the check_timeout line out of the front matter that a brief starts with,
// and returns its value as JSON. Other lines stay in the brief, and so does a brief without one.
func cutCheckTimeout(brief string) (rest string, limit jsontext.Value) {
	if !strings.HasPrefix(brief, "---") {
		return brief, nil
	}
	lines := strings.Split(brief, "\n")
	isDelimiter := func(line string) bool { return strings.TrimSpace(line) == "---" }
	end := 1 + slices.IndexFunc(lines[1:], isDelimiter)
	if !isDelimiter(lines[0]) || end == 0 {
		return brief, nil
	}
	var kept []string
	for _, line := range lines[1:end] {
		key, value, _ := strings.Cut(line, ":")
		// An indented key belongs to the one above it, and is not ours.
		if isIndented(line) || looseSpelling(key) != looseSpelling(checkTimeoutKey) {
			kept = append(kept, line)
			continue
		}
		value, _, _ = strings.Cut(value, " #")
		limit, _ = jsontext.AppendQuote(nil, strings.Trim(value, " \t\"'"))
	}
	if limit == nil {
		return brief, nil
	}
	if strings.TrimSpace(strings.Join(kept, "")) == "" {
		lines = lines[end+1:]
	} else {
		lines = slices.Replace(lines, 1, end, kept...)
	}
	return strings.TrimSpace(strings.Join(lines, "\n")), limit
}

// idFromName returns a file's name as an id, or nothing when too little of it is usable.
func idFromName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if id := strings.Join(strings.Fields(name), "-"); CheckID(id) == nil {
		return id
	}
	return slug(name) + "-" + digest(Spec{ID: name})[:8]
}

// nextFence returns the code fence that is open after line.
func nextFence(open, line string) string {
	line = strings.TrimSpace(line)
	if open != "" {
		if strings.HasPrefix(line, open) && strings.Trim(line, open[:1]) == "" {
			return ""
		}
		return open
	}
	for _, mark := range []string{"`", "~"} {
		rest := strings.TrimLeft(line, mark)
		fence := line[:len(line)-len(rest)]
		if len(fence) >= 3 && !strings.Contains(rest, mark) {
			return fence
		}
	}
	return ""
}

// doneWhenLabel recognises the contract's label, and returns the clause that follows its colon, if any.
func doneWhenLabel(line string) (inline string, ok bool) {
	label, inline, _ := strings.Cut(line, ":")
	words := strings.Fields(strings.Trim(strings.TrimSpace(label), "#*_ "))
	return strings.TrimSpace(strings.TrimLeft(inline, "*_")), strings.EqualFold(strings.Join(words, " "), "done when")
}

// listItems reads the list at the start of lines, and says how many lines it took.
func listItems(lines []string) (items []string, linesTaken int) {
	var item *strings.Builder // It is nil before the first bullet.
	endItem := func() {
		if item != nil && item.Len() > 0 {
			items = append(items, item.String())
		}
	}
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if text == "" {
			continue
		}
		afterBlank := i > linesTaken
		underlinesLabel := i == 0 && strings.Trim(text, "-=") == ""
		start, startsItem := listItem(text)
		switch {
		case underlinesLabel:
		case startsItem:
			endItem()
			item = &strings.Builder{}
			item.WriteString(start)
		case item != nil && continuesItem(item.String(), line, afterBlank):
			item.WriteString(" " + text)
		default:
			endItem()
			return items, linesTaken
		}
		linesTaken = i + 1
	}
	endItem()
	return items, linesTaken
}

// continuesItem reports whether a line that has no bullet belongs to the item above it.
func continuesItem(item, line string, afterBlank bool) bool {
	if isIndented(line) {
		return true
	}
	startsBlock := afterBlank || strings.HasPrefix(strings.TrimSpace(line), "#") || nextFence("", line) != ""
	// A check is complete as it stands, and more words would quietly turn it into a statement.
	return !startsBlock && ParseClause(item).Run == ""
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
}

// listItem strips a bullet or a number, and then a checkbox.
func listItem(text string) (string, bool) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return "", false
	}
	marker := words[0]
	unnumbered := strings.TrimLeft(marker, "0123456789")
	numbered := unnumbered != marker && (unnumbered == "." || unnumbered == ")")
	if !numbered && !slices.Contains([]string{"-", "*", "+", "•"}, marker) {
		return "", false
	}
	item := strings.TrimSpace(text[len(marker):])
	for _, box := range []string{"[ ]", "[x]", "[X]"} {
		item = strings.TrimPrefix(item, box)
	}
	return strings.TrimSpace(item), true
}
