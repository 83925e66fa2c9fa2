package harness

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// Observer reads a harness's state from the most reliable source that it has.
type Observer interface {
	// Observe brings v up to date.
	Observe(v *View)
}

// State is what a harness is doing.
type State int

const (
	StateStarting   State = iota // it cannot take a message yet
	StateIdle                    // it waits for one
	StateBusy                    // it is at work, and takes more
	StateBackground              // it waits for one, but a background task of its own is running
	StateDialog                  // it shows a dialog
	StateUnknown                 // nothing tells us
)

// atPrompt reports whether the harness waits for a message.
func (s State) atPrompt() bool { return s == StateIdle || s == StateBackground }

// View is what is known of an interactive harness.
type View struct {
	pane    Pane
	Screen  string
	changed time.Time // when the words on the screen last changed; a clock or a spinner has none
	pasted  string    // the latest text that we pasted

	State      State
	session    string
	events     []model.Event // the events that no turn has passed on yet
	Outcome    *model.Event  // how the latest turn ended; nil while it goes on
	unheard    wire.Unheard
	heardCount int    // how many messages it has taken up
	typed      string // the latest of them
}

// Hear notes that the harness has taken up a message, ours or the person's.
func (v *View) Hear(text string) {
	v.unheard.Heard(text)
	v.heardCount++
	v.typed = text
	v.Outcome = nil
}

// Report queues events for the turn. One that would end it is kept apart, as the outcome.
func (v *View) Report(events ...model.Event) {
	for _, e := range events {
		if e.Kind == model.TurnEnd || e.Kind == model.Failed {
			v.Outcome = &e
		} else {
			v.events = append(v.events, e)
		}
	}
}

func (v *View) SetSession(session string) {
	if session != v.session {
		v.session = session
		v.Report(model.Event{Kind: model.Started, Session: session})
	}
}

func (v *View) StillFor(d time.Duration) bool { return time.Since(v.changed) > d }

// words returns the letters of a text, which is what is left of a screen when clocks,
// spinners and the wrapping of lines are set aside.
func words(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

// dialogText is the part of a screen that goes into a record: its last part of some size,
// as rules divide it, without margins.
func dialogText(screen string) string {
	lines := LastLines(screen, 20)
	for end := len(lines); end > 0; {
		start := end
		for start > 0 && strings.Trim(lines[start-1], "─━▔╭╮╰╯") != "" {
			start--
		}
		if end-start >= 3 {
			lines = lines[start:end]
			break
		}
		end = start - 1
	}
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.Trim(line, " ─━│╭╮╰╯"))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// dialogLine matches what only a question with fixed answers shows: a list of them, or the keys to press.
var dialogLine = wire.Lazy(`(?i)[(\[]y(es)?/no?[/)\]]|^\W*(\d[.)] *|[❯›→●] +)(yes|no|allow|deny|trust)\b|` +
	`\benter (to )?(confirm|continue|select)\b|\btrust (this|the|project)\b.*\?`)

// ShowsDialog looks for a dialog at the end of some screen text. Our own message, echoed there, is none.
func (v *View) ShowsDialog(text string) bool {
	return slices.ContainsFunc(LastLines(text, 8), func(line string) bool {
		return dialogLine().MatchString(line) && !strings.Contains(words(v.pasted), words(line))
	})
}

// LastLines returns the last n lines of a screen that are not empty.
func LastLines(screen string, n int) []string {
	lines := strings.FieldsFunc(screen, func(r rune) bool { return r == '\n' })
	return lines[max(0, len(lines)-n):]
}
