package task

import (
	"slices"
	"strings"
)

// Summary is the worker's own account of its work: a claim, never a verdict.
type Summary struct {
	Outcome    string   `json:"outcome,omitzero"`
	Changed    string   `json:"changed,omitzero"`
	Evidence   string   `json:"evidence,omitzero"`
	Tests      string   `json:"tests,omitzero"`
	Unresolved string   `json:"unresolved,omitzero"`
	Next       string   `json:"next,omitzero"`
	Question   string   `json:"question,omitzero"` // a closing one, which the work does not wait on
	Missing    []string `json:"missing,omitempty"` // the labels that it left out
}

var summaryLabels = []string{"outcome", "changed", "evidence", "tests", "unresolved", "next"}

// ReadAnswer finds the labelled lines in a worker's answer. A label's text runs to the next
// label or blank line. A question counts only when nothing labelled follows it, and
// it is more than a courtesy after a full summary.
func ReadAnswer(answer string) (summary *Summary, question string) {
	reader := readLabels(answer)
	summary = &Summary{
		Outcome:    reader.text("outcome"),
		Changed:    reader.text("changed"),
		Evidence:   reader.text("evidence"),
		Tests:      reader.text("tests"),
		Unresolved: reader.text("unresolved"),
		Next:       reader.text("next"),
	}
	for _, label := range summaryLabels {
		if reader.text(label) == "" {
			summary.Missing = append(summary.Missing, label)
		}
	}
	question = reader.text(questionLabel)
	if SaysNothing(question) {
		return summary, ""
	}
	if summary.closesPolitely(question) {
		summary.Question = question
		return summary, ""
	}
	return summary, question
}

// These labels are no part of the summary, and their text may have paragraphs.
const (
	questionLabel = "question"
	messageLabel  = "commit message"
)

func readLabels(answer string) *answerReader {
	reader := &answerReader{lines: map[string][]string{}}
	for line := range strings.Lines(answer) {
		reader.read(strings.TrimSpace(line))
	}
	return reader
}

// answerReader sorts the lines of an answer under their labels.
type answerReader struct {
	lines   map[string][]string // The key is the label.
	current string              // The next line continues this label's text, if there is one.
	fence   string              // This code fence is open.
	quoting bool                // The open fence holds quoted output, whose labels do not count.
}

func (r *answerReader) read(line string) {
	if fence := nextFence(r.fence, line); fence != r.fence {
		r.fence = fence
		r.quoting = fence != ""
		if fence == "" {
			r.current = ""
		}
		return
	}
	label, text := labelled(line)
	switch {
	case r.accepts(label):
		delete(r.lines, questionLabel)
		r.lines[label] = []string{text}
		r.current = label
		r.quoting = false
	case r.current == "":
	case line == "" && r.endsAtBlankLine():
		r.current = ""
	default:
		r.lines[r.current] = append(r.lines[r.current], line)
	}
}

// accepts reports whether a label starts a new part of the summary.
func (r *answerReader) accepts(label string) bool {
	if r.quoting {
		// Models often put the summary itself in a fence. Its first label tells it from quoted output.
		return (label == "outcome" || label == messageLabel) && r.current == ""
	}
	return label == questionLabel || label == messageLabel || slices.Contains(summaryLabels, label)
}

// endsAtBlankLine is false for a question, a commit message and quoted output, which may have paragraphs, and
// directly after a label that stands alone.
func (r *answerReader) endsAtBlankLine() bool {
	lines := r.lines[r.current]
	begun := len(lines) > 1 || lines[0] != ""
	return begun && !r.quoting && r.current != questionLabel && r.current != messageLabel
}

func (r *answerReader) text(label string) string {
	return strings.TrimSpace(strings.Join(r.lines[label], "\n"))
}

// labelled splits a line at its first colon, and strips the Markdown from the label.
func labelled(line string) (label, text string) {
	if item, ok := listItem(line); ok {
		line = item
	}
	label, text, ok := strings.Cut(strings.TrimLeft(line, "# "), ":")
	if !ok {
		return "", ""
	}
	emphasis := label[:len(label)-len(strings.TrimLeft(label, "*_"))]
	return strings.ToLower(strings.Trim(label, "*_ ")), strings.TrimPrefix(text, emphasis)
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
