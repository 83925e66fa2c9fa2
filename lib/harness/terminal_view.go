package harness

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"fleetkit/lib/model"
)

// observer reads a harness's state from the most reliable source that it has.
type observer interface {
	// observe brings v up to date.
	observe(v *view)
}

// state is what a harness is doing.
type state int

const (
	stateStarting   state = iota // it cannot take a message yet
	stateIdle                    // it waits for one
	stateBusy                    // it is at work, and takes more
	stateBackground              // it waits for one, but a background task of its own is running
	stateDialog                  // it shows a dialog
	stateUnknown                 // nothing tells us
)

// atPrompt reports whether the harness waits for a message.
func (s state) atPrompt() bool { return s == stateIdle || s == stateBackground }

// view is what is known of an interactive harness.
type view struct {
	pane    Pane
	screen  string
	changed time.Time // when the words on the screen last changed; a clock or a spinner has none
	pasted  string    // the latest text that we pasted

	state      state
	session    string
	events     []model.Event // the events that no turn has passed on yet
	outcome    *model.Event  // how the latest turn ended; nil while it goes on
	unheard    unheard
	heardCount int    // how many messages it has taken up
	typed      string // the latest of them
}

// hear notes that the harness has taken up a message, ours or the person's.
func (v *view) hear(text string) {
	v.unheard.heard(text)
	v.heardCount++
	v.typed = text
	v.outcome = nil
}

// report queues events for the turn. One that would end it is kept apart, as the outcome.
func (v *view) report(events ...model.Event) {
	for _, e := range events {
		if e.Kind == model.TurnEnd || e.Kind == model.Failed {
			v.outcome = &e
		} else {
			v.events = append(v.events, e)
		}
	}
}

func (v *view) setSession(session string) {
	if session != v.session {
		v.session = session
		v.report(model.Event{Kind: model.Started, Session: session})
	}
}

func (v *view) stillFor(d time.Duration) bool { return time.Since(v.changed) > d }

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
	lines := lastLines(screen, 20)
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
var dialogLine = lazy(`(?i)[(\[]y(es)?/no?[/)\]]|^\W*(\d[.)] *|[❯›→●] +)(yes|no|allow|deny|trust)\b|` +
	`\benter (to )?(confirm|continue|select)\b|\btrust (this|the|project)\b.*\?`)

// showsDialog looks for a dialog at the end of some screen text. Our own message, echoed there, is none.
func (v *view) showsDialog(text string) bool {
	return slices.ContainsFunc(lastLines(text, 8), func(line string) bool {
		return dialogLine().MatchString(line) && !strings.Contains(words(v.pasted), words(line))
	})
}

// lastLines returns the last n lines of a screen that are not empty.
func lastLines(screen string, n int) []string {
	lines := strings.FieldsFunc(screen, func(r rune) bool { return r == '\n' })
	return lines[max(0, len(lines)-n):]
}
