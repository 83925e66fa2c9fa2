package task

import (
	"cmp"
	"strings"
	"unicode"
)

// Landed says where a task's work went.
type Landed struct {
	Commit string `json:"commit"`
	Into   string `json:"into"`
	Work   string `json:"work,omitzero"`   // the run's commit, whose changes Commit has
	Before string `json:"before,omitzero"` // where the branch would be without it
	At     Time   `json:"at,omitzero"`
	// Fetched says that it landed in the repository of the home that sent the task here.
	Fetched bool `json:"fetched,omitzero"`

	Follows  string    `json:"follows,omitzero"` // the first landing of a run that has landed more than once
	Pushed   string    `json:"pushed,omitzero"`  // the upstream that it went to
	Notes    []string  `json:"notes,omitempty"`  // such as the checks that were left out
	Reverted *Reversal `json:"reverted,omitzero"`
}

// Reversal says how a landing was undone.
type Reversal struct {
	Commit string   `json:"commit"`
	At     Time     `json:"at"`
	Notes  []string `json:"notes,omitempty"`
}

// LandRefusal is the error with which a landing queue has turned work down.
type LandRefusal struct {
	Err    error
	Tip    string  // what the work was tried on
	Checks []Check // those that it broke there
}

func (e *LandRefusal) Error() string { return e.Err.Error() }
func (e *LandRefusal) Unwrap() error { return e.Err }

// InBranch reports whether some work of the task has landed, and has not been reverted.
func (t *Task) InBranch() bool { return t.Landed != nil && t.Landed.Reverted == nil }

// IsReverted reports whether the run's present commit has landed and been reverted.
func (t *Task) IsReverted() bool { return t.IsLanded() && t.Landed.Reverted != nil }

// InLine is a run's place in a landing queue, or the one that it would have.
type InLine struct {
	Into   string    `json:"into"`
	Place  int       `json:"place"`
	State  LineState `json:"state"`
	Why    string    `json:"why,omitzero"`
	Revert bool      `json:"revert,omitzero"`
}

// LineState says what is happening to a run in a landing queue.
type LineState string

// The states.
const (
	WaitsInLine LineState = "waiting"
	Checking    LineState = "checking"
	Reworking   LineState = "reworking"
	Refused     LineState = "refused"
	WouldLand   LineState = "would-land"
)

// Subjectline is the subject of a commit for which the worker has written no message.
func (t *Task) Subjectline() string { return cmp.Or(FitSubject(t.Headline()), t.ID) }

// FitSubject makes the first line of a text fit for a commit's subject. A long one is cut after its first
// sentence, or else between words.
func FitSubject(text string) string {
	const width = 72
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	start := string(runes[:width])
	if sentence, _, ok := strings.Cut(start, ". "); ok {
		return sentence
	}
	if space := strings.LastIndexByte(start, ' '); space > 0 {
		return start[:space] + "…"
	}
	return string(runes[:width-1]) + "…"
}

// maxMessage is far more than a commit message needs.
const maxMessage = 8 << 10

// CommitMessage returns the message that a worker's answer offers for its work, or "". Trailers that would
// speak for the fleet or for a person are dropped.
func CommitMessage(answer string) string {
	text := readLabels(answer).text(messageLabel)
	if SaysNothing(text) || len(text) > maxMessage {
		return ""
	}
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(strings.Map(printable, line))
		key, _, isTrailer := strings.Cut(strings.ToLower(line), ":")
		if reserved := strings.HasPrefix(key, "fleet-") || key == "signed-off-by"; !isTrailer || !reserved {
			lines = append(lines, line)
		}
	}
	subject, body, _ := strings.Cut(strings.TrimSpace(strings.Join(lines, "\n")), "\n")
	return strings.TrimSpace(unquoted(subject) + "\n\n" + strings.TrimSpace(body))
}

func printable(r rune) rune {
	switch {
	case r == '\t':
		return ' '
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}

// unquoted strips the marks that a model has put around a whole line.
func unquoted(line string) string {
	for _, mark := range []string{"`", `"`} {
		if len(line) > 2 && strings.Count(line, mark) == 2 && strings.HasPrefix(line, mark) && strings.HasSuffix(line, mark) {
			return line[1 : len(line)-1]
		}
	}
	return line
}
