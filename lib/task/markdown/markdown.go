// Package markdown reads a Markdown file as one task.
//
// The front matter gives the fields, the sections under a label such as "Done when" give the
// contract, and every other line is the brief, as it was written. Commands are taken from the
// contract alone. What looks like a field or a check and is not taken as one gets a notice.
package markdown

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// maxNotices keeps one long file from burying what else is on stderr.
const maxNotices = 20

// Read returns the task in a file's bytes, and the notices for the person who wrote it. Those come
// with an error too, since they may explain it.
func Read(path string, data []byte) (*task.Task, []string, error) {
	lines, err := jsonx.Lines(path, data)
	if err != nil {
		return nil, nil, err
	}
	f := &file{path: path, lines: lines, taken: make([]bool, len(lines))}
	t, err := f.task()
	if f.unshownNotices > 0 {
		f.notices = append(f.notices, fmt.Sprintf("%s: %d more notices are not shown; mend those above to see them", path, f.unshownNotices))
	}
	return t, f.notices, err
}

// file is a Markdown task that is being read. Its lines are numbered from 0.
type file struct {
	path  string
	lines []string
	taken []bool // for each line, whether it is front matter or contract

	notices        []string
	unshownNotices int
}

func (f *file) task() (*task.Task, error) {
	front, bodyStart, err := f.frontMatter()
	if err != nil {
		return nil, err
	}
	f.take(0, bodyStart-1)
	blocks := f.blocks(bodyStart)
	contract, err := f.contract(blocks)
	if err != nil {
		return nil, err
	}

	brief := cmp.Or(strings.TrimSpace(front.brief+"\n\n"+f.untaken()), front.title)
	fields := jsonx.Object{}.With("id", encode(task.IDFromName(f.path)))
	if brief != "" {
		fields = fields.With("brief", encode(brief))
	}
	if doneWhen := slices.Concat(front.doneWhen, contract); len(doneWhen) > 0 {
		fields = fields.With("done_when", encode(doneWhen))
	}
	if title := cmp.Or(front.title, firstHeading(blocks)); title != "" {
		fields = fields.With("title", encode(title))
	}
	fields = append(fields, front.fields...)
	if len(front.setAside) > 0 {
		fields = fields.With(setAsideKey, encode(front.setAside))
	}
	from := task.FromFile{Name: filepath.Base(f.path), Former: formerRevision(f.lines)}
	return parseFields(f.path, fields.With(task.FromFileKey, encode(from)))
}

func parseFields(name string, fields jsonx.Object) (*task.Task, error) {
	return task.Parse(jsonx.Item{At: jsonx.Start(name), Text: encode(fields)})
}

func encode(value any) []byte {
	text, _ := jsonx.Marshal(value) // It is given only text, our own types and JSON that we made.
	return text
}

// sectionNames head a part of many files, and so name none.
var sectionNames = []string{"description", "summary", "overview", "context", "background", "goal", "problem", "task", "details", "notes"}

// firstHeading returns the text of the first heading that is not the contract's. The first sentence
// under it stands in for one that could not name a task.
func firstHeading(blocks []block) string {
	for i, b := range blocks {
		if b.kind != heading || b.inContract || b.text == "" {
			continue
		}
		text := withoutEmphasis(b.text)
		if !slices.Contains(sectionNames, strings.ToLower(text)) {
			return text
		}
		if i+1 < len(blocks) && blocks[i+1].kind == paragraph {
			sentence, _, _ := strings.Cut(blocks[i+1].text, ". ")
			return strings.TrimSuffix(sentence, ".")
		}
	}
	return ""
}

// take keeps the lines from first to last out of the brief.
func (f *file) take(first, last int) {
	for line := first; line <= last; line++ {
		f.taken[line] = true
	}
}

// untaken returns the lines that are left for the brief. Blank lines between two that were
// taken go with them.
func (f *file) untaken() string {
	var kept []string
	blanks := 0
	afterTaken := false
	for i, line := range f.lines {
		switch {
		case f.taken[i]:
			if afterTaken {
				kept = kept[:len(kept)-blanks]
			}
			blanks = 0
			afterTaken = true
		case strings.TrimSpace(line) == "":
			kept = append(kept, line)
			blanks++
		default:
			kept = append(kept, line)
			afterTaken = false
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
}

func (f *file) notice(line int, format string, args ...any) {
	if len(f.notices) == maxNotices {
		f.unshownNotices++
		return
	}
	f.notices = append(f.notices, fmt.Sprintf("%s:%d: %s", f.path, line+1, fmt.Sprintf(format, args...)))
}

func (f *file) refuse(code fault.Code, line int, format string, args ...any) error {
	return fault.Refuse(code, "%s:%d: %s", f.path, line+1, fmt.Sprintf(format, args...))
}
