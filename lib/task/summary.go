package task

import "strings"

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
	var text []string
	closeField := func() {
		if open != nil {
			*open = strings.TrimSpace(strings.Join(text, "\n"))
		}
		open, text = nil, nil
	}
	for line := range strings.Lines(answer) {
		line = strings.TrimSpace(line)
		fence = nextFence(fence, line)
		label, rest, labelled := strings.Cut(line, ":")
		field := fields[strings.ToLower(strings.Trim(label, "-*_# "))]
		switch {
		// Models like to fence their summary, but a fenced question is quoted material.
		case labelled && field != nil && (fence == "" || field != &question):
			closeField()
			open, text, question = field, []string{strings.TrimLeft(rest, "*_")}, ""
		case strings.Trim(line, "`") == "" && open != &question && strings.Join(text, "") != "":
			closeField()
		case open != nil:
			text = append(text, line)
		}
	}
	closeField()
	for _, label := range summaryLabels {
		if *fields[label] == "" {
			s.Missing = append(s.Missing, label)
		}
	}
	if strings.EqualFold(strings.Trim(question, ".`*_"), "none") {
		question = ""
	}
	return s, question
}
