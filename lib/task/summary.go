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
	Missing    []string `json:"missing,omitempty"` // the labels that it left out
}

var summaryLabels = []string{"outcome", "changed", "evidence", "tests", "unresolved", "next"}

// ReadAnswer finds the labelled lines in a worker's answer. A label's text runs to the next
// label or blank line. A question counts only when nothing labelled follows it.
func ReadAnswer(answer string) (summary *Summary, question string) {
	s := &Summary{}
	fields := map[string]*string{
		"outcome": &s.Outcome, "changed": &s.Changed, "evidence": &s.Evidence,
		"tests": &s.Tests, "unresolved": &s.Unresolved, "next": &s.Next, "question": &question,
	}
	var open *string
	var fence string
	quoted := false // fenced text is, but models like to fence their summary too
	for line := range strings.Lines(answer) {
		line = strings.TrimSpace(line)
		label, text := labelled(line)
		was := fence
		fence = nextFence(fence, line)
		switch field := fields[label]; {
		case fence != was:
			if quoted = fence != ""; !quoted {
				open = nil
			}
		case field != nil && (!quoted || field == &s.Outcome && open == nil):
			question, quoted = "", false
			open, *field = field, text
		case open == nil:
		case line == "" && !quoted && open != &question && *open != "":
			open = nil
		default:
			*open += "\n" + line
		}
	}
	for _, field := range fields {
		*field = strings.TrimSpace(*field)
	}
	for _, label := range summaryLabels {
		if *fields[label] == "" {
			s.Missing = append(s.Missing, label)
		}
	}
	if slices.Contains([]string{"none", "n/a"}, strings.ToLower(strings.Trim(question, ".`*_"))) {
		question = ""
	}
	return s, question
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
