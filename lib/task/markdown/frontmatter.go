package markdown

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// keyLine matches a line of YAML or TOML that sets a key.
var keyLine = pattern(`^\s*["']?(\w[\w -]*?)["']?\s*[:=]`)

// frontMatter reads the YAML between two lines of dashes at the top, and returns the line after it.
func (f *file) frontMatter() (front frontMatter, bodyStart int, err error) {
	open := slices.IndexFunc(f.lines, func(l string) bool { return strings.TrimSpace(l) != "" })
	if open < 0 {
		return front, 0, nil
	}
	inside := f.lines[open+1:]
	if strings.TrimSpace(f.lines[open]) == "+++" {
		length := max(0, slices.IndexFunc(inside, func(l string) bool { return strings.TrimSpace(l) == "+++" }))
		return front, 0, f.unreadable(open, inside[:length], "is TOML", "write it as YAML, between two lines of ---")
	}
	if strings.TrimSpace(f.lines[open]) != "---" {
		return front, 0, nil
	}
	length := slices.IndexFunc(inside, closesFrontMatter)
	if length < 0 {
		firstParagraph := slices.IndexFunc(append(slices.Clip(inside), ""), func(l string) bool { return strings.TrimSpace(l) == "" })
		return front, 0, f.unreadable(open, inside[:firstParagraph], "is never closed", "end it with a line of ---")
	}
	inside = inside[:length]
	source := strings.Join(inside, "\n") + "\n"
	if len(source) > jsonx.MaxConfig {
		return front, 0, jsonx.TooLarge("the front matter of "+f.path, jsonx.MaxConfig)
	}

	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		line, cause := yamlFault(err)
		return front, 0, f.unreadable(open+min(line, length), inside, "is not YAML ("+cause+")",
			`indent with spaces, write "key: value", and quote a value that holds ": " or starts with a sign such as * or @`)
	}
	bodyStart = open + length + 2
	if strings.TrimSpace(source) == "" {
		return front, bodyStart, nil
	}
	// Two rules with prose or a heading between them are no front matter.
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return front, 0, f.unreadable(open+1, inside, "is not a list of keys", `write each as "key: value", with the space`)
	}
	front, err = f.fields(document.Content[0], open)
	return front, bodyStart, err
}

func closesFrontMatter(line string) bool {
	line = strings.TrimRight(line, " \t")
	return line == "---" || line == "..."
}

// yamlFault returns the line of an error, from 1, and its cause.
func yamlFault(err error) (line int, cause string) {
	if e, ok := errors.AsType[*yaml.LoadError](err); ok {
		return e.Mark.Line, e.Message
	}
	return 0, err.Error()
}

// unreadable deals with front matter that cannot be read. It is refused if it sets a field that
// changes the run. Otherwise it is another tool's, which may be less strict, and is left in the brief.
func (f *file) unreadable(line int, inside []string, cause, next string) error {
	hasKeys := false
	for _, l := range inside {
		match := keyLine().FindStringSubmatch(l)
		if match == nil {
			continue
		}
		hasKeys = true
		if key := task.FieldNamed(match[1]); !slices.Contains([]string{"", "id", "title", "labels"}, key) {
			return f.refuse(fault.BadTask, line, "the front matter %s, so its %s would be ignored; %s", cause, key, next)
		}
	}
	if hasKeys {
		f.notice(line, "the front matter %s, so it is only part of the brief; %s", cause, next)
	}
	return nil
}
