package harness

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// unnamed starts the session id of a conversation whose harness gives us none.
const unnamed = "unnamed-"

// settleTime is how long a screen must stay as it is to be believed.
const settleTime = time.Second

// screenReader judges a harness by its screen, having nothing better.
type screenReader struct {
	idle, blocked *regexp.Regexp
	began         time.Time
	session       string
	told          bool // the prompt is on its command line, and has yet to be counted as heard

	ready    bool
	unseen   time.Time // the last time that it had not yet drawn its interface
	last     string    // the screen at the last look
	quiet    bool      // the watchdogs have been told that silence means nothing
	sent     time.Time // when it last took a message
	helpers  []proc.ID // its processes before its first message
	counted  time.Time // when its processes were last counted
	children bool      // it then had more than the helpers
	dialog   string    // the screen when it last showed a dialog
	asked    time.Time // when that dialog was seen
}

// NewScreenReader returns the observer of a ScreenOnly adapter. Either pattern may be nil. told is as in TerminalLaunch.
func NewScreenReader(idle, blocked *regexp.Regexp, session string, told bool) Observer {
	return &screenReader{idle: idle, blocked: blocked, began: time.Now(), session: cmp.Or(session, unnamed+rand.Text()), told: told}
}

// submitted stands in for the echo of a message.
func (s *screenReader) submitted(v *View) {
	s.sent, s.told = time.Now(), false
	v.Hear("")
}

func (s *screenReader) Observe(v *View) {
	v.SetSession(s.session)
	prompting := matches(s.idle, v.Screen)
	if s.seesDialog(v, prompting) {
		v.State = StateDialog
		if s.sent.IsZero() {
			s.ready = false // at the start, another dialog may follow this one
		}
		return
	}
	if s.told && (v.Screen != "" || closed(v.pane.Done()) || time.Since(s.began) > settleTime) {
		s.helpers = v.pane.Members()
		s.submitted(v)
	}
	if !s.ready {
		s.awaitStart(v, prompting)
	}
	switch {
	case !s.ready && s.sent.IsZero():
		v.State = StateStarting
	case s.idle == nil:
		v.State = StateUnknown
	case !prompting || s.unsettled(v):
		v.State, v.Outcome = StateBusy, nil
	case s.hasChildren(v):
		v.State = StateBackground
	default:
		v.State = StateIdle
		v.Report(model.Event{Kind: model.TurnEnd, Text: v.Screen})
	}
	s.reportActivity(v)
}

// unsettled reports whether it is too early to believe a prompt on the screen.
func (s *screenReader) unsettled(v *View) bool {
	justTyped := time.Since(s.sent) < settleTime || time.Since(v.pane.Touched()) < settleTime
	stillDrawing := v.State == StateBusy && !v.StillFor(settleTime)
	return justTyped || stillDrawing
}

// reportActivity tells the watchdogs of a change on the screen, or that its silence means nothing.
func (s *screenReader) reportActivity(v *View) {
	if v.Screen != s.last && v.State != StateBackground && v.State != StateIdle && !v.StillFor(settleTime) {
		s.last, s.quiet = v.Screen, false
		v.Report(wire.Alive()...)
	} else if v.State == StateUnknown && !s.quiet && v.StillFor(5*settleTime) {
		s.quiet = true
		v.Report(model.Event{Kind: model.Idle, Text: "its screen is still"})
	}
}

// awaitStart takes the harness for ready once it has shown itself and settled, so that a dialog
// that it is about to draw does not get our keys. One that never shows itself is given a while.
func (s *screenReader) awaitStart(v *View, prompting bool) {
	blank := v.Screen == "" && v.pane.LineMode() && time.Since(s.began) < stuckAfter/2
	if !prompting && (s.idle != nil || blank) {
		s.unseen = time.Now()
	}
	s.ready = time.Since(s.unseen) > settleTime/2 && v.StillFor(settleTime/2) && time.Since(s.asked) > settleTime
	if s.ready && s.sent.IsZero() {
		s.helpers = v.pane.Members()
	}
}

// matches tries the screen also with the space that follows most prompts, which its text lacks.
func matches(pattern *regexp.Regexp, screen string) bool {
	return pattern != nil && (pattern.MatchString(screen) || pattern.MatchString(screen+" "))
}

// seesDialog reports whether the screen shows a dialog that waits for an answer.
func (s *screenReader) seesDialog(v *View, prompting bool) bool {
	// A program that only prints leaves an answered dialog on the screen, above what is new.
	text := v.Screen
	answered := v.State != StateDialog || v.pane.Touched().After(s.asked)
	if rest, below := strings.CutPrefix(text, s.dialog); below && answered && strings.Contains(rest, "\n") {
		text = rest
	}
	shown := matches(s.blocked, text)
	if s.blocked == nil {
		atPrompt := prompting && s.ready
		shown = !atPrompt && v.ShowsDialog(text)
	}
	if !shown {
		return false
	}
	if v.State != StateDialog || !v.pane.Touched().After(s.asked) {
		s.dialog, s.asked = v.Screen, time.Now()
	}
	return true
}

// hasChildren reports whether a process that the agent started is still running.
func (s *screenReader) hasChildren(v *View) bool {
	foundNone := v.State == StateIdle && s.counted.After(s.sent)
	if foundNone || s.sent.IsZero() {
		return false
	}
	if v.State != StateBackground || time.Since(s.counted) > time.Second/2 {
		s.counted = time.Now()
		s.children = slices.ContainsFunc(v.pane.Members(), func(id proc.ID) bool { return !slices.Contains(s.helpers, id) })
	}
	return s.children
}
