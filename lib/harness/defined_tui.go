package harness

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// unnamed starts the session id of a conversation whose harness gives us none.
const unnamed = "unnamed-"

// resumesUnnamed reports whether the harness can continue its last conversation without an id.
func (d *defined) resumesUnnamed() bool {
	_, used := expand(d.Resume, map[string]string{"{session}": ""})
	return d.Resume != nil && !used["{session}"]
}

func (d *defined) beginInteractive(_ *Harness, req Request, _ bool) (terminalLaunch, error) {
	if len(d.Interactive) == 0 {
		return terminalLaunch{}, errors.New(`it has no "interactive" command line; add one in fleet.json`)
	}
	prompt := req.Prompt
	if len(prompt) > maxArgument || strings.Contains(prompt, "\x00") {
		req.Prompt = "" // which drops {prompt}, so that it is pasted
	}
	args, used, file := d.fill(d.Interactive, req)
	inArguments := used["{prompt}"] && req.Prompt != ""
	reader := &screenReader{
		idle: d.idle, blocked: d.blocked, began: time.Now(), session: cmp.Or(req.Session, unnamed+rand.Text()),
		told: prompt != "" && (used["{prompt_file}"] || inArguments),
	}
	return terminalLaunch{args: args, files: map[string]string{file: prompt}, told: reader.told, interrupt: cmp.Or(d.Interrupt, escape), observer: reader}, nil
}

// screenPattern compiles an optional pattern for a screen.
func screenPattern(key, text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		err = fmt.Errorf("%s: %w; write a regular expression in RE2 syntax", key, err)
	}
	return pattern, err
}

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

// submitted stands in for the echo of a message.
func (s *screenReader) submitted(v *view) {
	s.sent, s.told = time.Now(), false
	v.hear("")
}

func (s *screenReader) observe(v *view) {
	v.setSession(s.session)
	prompting := matches(s.idle, v.screen)
	if s.seesDialog(v, prompting) {
		v.state = stateDialog
		if s.sent.IsZero() {
			s.ready = false // at the start, another dialog may follow this one
		}
		return
	}
	if s.told && (v.screen != "" || closed(v.pane.Done()) || time.Since(s.began) > settleTime) {
		s.helpers = v.pane.Members()
		s.submitted(v)
	}
	if !s.ready {
		s.awaitStart(v, prompting)
	}
	switch {
	case !s.ready && s.sent.IsZero():
		v.state = stateStarting
	case s.idle == nil:
		v.state = stateUnknown
	case !prompting || s.unsettled(v):
		v.state, v.outcome = stateBusy, nil
	case s.hasChildren(v):
		v.state = stateBackground
	default:
		v.state = stateIdle
		v.report(model.Event{Kind: model.TurnEnd, Text: v.screen})
	}
	s.reportActivity(v)
}

// unsettled reports whether it is too early to believe a prompt on the screen.
func (s *screenReader) unsettled(v *view) bool {
	justTyped := time.Since(s.sent) < settleTime || time.Since(v.pane.Touched()) < settleTime
	stillDrawing := v.state == stateBusy && !v.stillFor(settleTime)
	return justTyped || stillDrawing
}

// reportActivity tells the watchdogs of a change on the screen, or that its silence means nothing.
func (s *screenReader) reportActivity(v *view) {
	if v.screen != s.last && v.state != stateBackground && v.state != stateIdle && !v.stillFor(settleTime) {
		s.last, s.quiet = v.screen, false
		v.report(alive()...)
	} else if v.state == stateUnknown && !s.quiet && v.stillFor(5*settleTime) {
		s.quiet = true
		v.report(model.Event{Kind: model.Idle, Text: "its screen is still"})
	}
}

// awaitStart takes the harness for ready once it has shown itself and settled, so that a dialog
// that it is about to draw does not get our keys. One that never shows itself is given a while.
func (s *screenReader) awaitStart(v *view, prompting bool) {
	blank := v.screen == "" && v.pane.LineMode() && time.Since(s.began) < stuckAfter/2
	if !prompting && (s.idle != nil || blank) {
		s.unseen = time.Now()
	}
	s.ready = time.Since(s.unseen) > settleTime/2 && v.stillFor(settleTime/2) && time.Since(s.asked) > settleTime
	if s.ready && s.sent.IsZero() {
		s.helpers = v.pane.Members()
	}
}

// matches tries the screen also with the space that follows most prompts, which its text lacks.
func matches(pattern *regexp.Regexp, screen string) bool {
	return pattern != nil && (pattern.MatchString(screen) || pattern.MatchString(screen+" "))
}

// seesDialog reports whether the screen shows a dialog that waits for an answer.
func (s *screenReader) seesDialog(v *view, prompting bool) bool {
	// A program that only prints leaves an answered dialog on the screen, above what is new.
	text := v.screen
	answered := v.state != stateDialog || v.pane.Touched().After(s.asked)
	if rest, below := strings.CutPrefix(text, s.dialog); below && answered && strings.Contains(rest, "\n") {
		text = rest
	}
	shown := matches(s.blocked, text)
	if s.blocked == nil {
		atPrompt := prompting && s.ready
		shown = !atPrompt && v.showsDialog(text)
	}
	if !shown {
		return false
	}
	if v.state != stateDialog || !v.pane.Touched().After(s.asked) {
		s.dialog, s.asked = v.screen, time.Now()
	}
	return true
}

// hasChildren reports whether a process that the agent started is still running.
func (s *screenReader) hasChildren(v *view) bool {
	foundNone := v.state == stateIdle && s.counted.After(s.sent)
	if foundNone || s.sent.IsZero() {
		return false
	}
	if v.state != stateBackground || time.Since(s.counted) > time.Second/2 {
		s.counted = time.Now()
		s.children = slices.ContainsFunc(v.pane.Members(), func(id proc.ID) bool { return !slices.Contains(s.helpers, id) })
	}
	return s.children
}
