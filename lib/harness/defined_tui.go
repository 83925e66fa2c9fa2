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

func (d *defined) sit(_ *Harness, req Request, _ string) (seat, error) {
	if len(d.Interactive) == 0 {
		return seat{}, errors.New(`it has no "interactive" command line; add one in fleet.json`)
	}
	prompt := req.Prompt
	if len(prompt) > maxArgument || strings.Contains(prompt, "\x00") {
		req.Prompt = "" // which drops {prompt}, so that it is pasted
	}
	args, used, file := d.fill(d.Interactive, req)
	reader := &screenReader{
		idle: d.idle, blocked: d.blocked, began: time.Now(), session: cmp.Or(req.Session, unnamed+rand.Text()),
		told: prompt != "" && (used["{prompt_file}"] || used["{prompt}"] && req.Prompt != ""),
	}
	return seat{args: args, files: map[string]string{file: prompt}, told: reader.told, interrupt: cmp.Or(d.Interrupt, escape), observer: reader}, nil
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

// calm is how long a screen must stay as it is to be believed.
const calm = time.Second

// screenReader judges a harness by its screen, having nothing better.
type screenReader struct {
	idle, blocked *regexp.Regexp
	began         time.Time
	session       string
	told          bool // the prompt is on its command line, and has yet to be counted as heard

	ready    bool
	unseen   time.Time // when it last had yet to show itself
	last     string    // the screen at the last look
	quiet    bool      // the watchdogs have been told that silence means nothing
	sent     time.Time // when it last took a message
	helpers  []proc.ID // its processes before the first
	counted  time.Time
	children bool      // it had more than those when they were last counted
	dialog   string    // the screen, when it last showed one
	asked    time.Time // since then
}

// submitted stands in for the echo of a message.
func (s *screenReader) submitted(v *view) {
	s.sent, s.told = time.Now(), false
	v.hear("")
}

func (s *screenReader) observe(v *view) {
	v.setSession(s.session)
	prompting := matches(s.idle, v.screen)
	if s.asking(v, prompting) {
		v.mood, s.ready = asking, s.ready && !s.sent.IsZero() // another dialog may follow the first
		return
	}
	if s.told && (v.screen != "" || closed(v.pane.Done()) || time.Since(s.began) > calm) {
		s.helpers = v.pane.Members()
		s.submitted(v)
	}
	if !s.ready {
		s.awaitStart(v, prompting)
	}
	switch {
	case !s.ready && s.sent.IsZero():
		v.mood = booting
	case s.idle == nil:
		v.mood = opaque
	case !prompting || time.Since(s.sent) < calm || time.Since(v.pane.Touched()) < calm || v.mood == busy && !v.stillFor(calm):
		v.mood, v.outcome = busy, nil
	case s.hasChildren(v):
		v.mood = lingering
	default:
		v.mood = resting
		v.report(model.Event{Kind: model.TurnEnd, Text: v.screen})
	}
	if v.screen != s.last && v.mood != lingering && v.mood != resting && !v.stillFor(calm) {
		s.last, s.quiet = v.screen, false
		v.report(alive()...)
	} else if v.mood == opaque && !s.quiet && v.stillFor(5*calm) {
		s.quiet = true
		v.report(model.Event{Kind: model.Idle, Text: "its screen is still"})
	}
}

// awaitStart takes the harness for ready once it has shown itself and settled, so that a dialog
// that it is about to draw does not get our keys. One that never shows itself is given a while.
func (s *screenReader) awaitStart(v *view, prompting bool) {
	if !prompting && (s.idle != nil || v.screen == "" && v.pane.LineMode() && time.Since(s.began) < patience/2) {
		s.unseen = time.Now()
	}
	s.ready = time.Since(s.unseen) > calm/2 && v.stillFor(calm/2) && time.Since(s.asked) > calm
	if s.ready && s.sent.IsZero() {
		s.helpers = v.pane.Members()
	}
}

// matches tries the screen also with the space that follows most prompts, which its text lacks.
func matches(pattern *regexp.Regexp, screen string) bool {
	return pattern != nil && (pattern.MatchString(screen) || pattern.MatchString(screen+" "))
}

func (s *screenReader) asking(v *view, prompting bool) bool {
	// A program that only prints leaves an answered dialog on the screen, above what is new.
	text := v.screen
	if rest, below := strings.CutPrefix(text, s.dialog); below && strings.Contains(rest, "\n") && (v.mood != asking || v.pane.Touched().After(s.asked)) {
		text = rest
	}
	if !matches(s.blocked, text) && (s.blocked != nil || prompting && s.ready || !v.showsDialog(text)) {
		return false
	}
	if v.mood != asking || !v.pane.Touched().After(s.asked) {
		s.dialog, s.asked = v.screen, time.Now()
	}
	return true
}

// hasChildren reports whether a process that the agent started is still running.
func (s *screenReader) hasChildren(v *view) bool {
	if v.mood == resting && s.counted.After(s.sent) || s.sent.IsZero() {
		return false
	}
	if v.mood != lingering || time.Since(s.counted) > time.Second/2 {
		s.counted = time.Now()
		s.children = slices.ContainsFunc(v.pane.Members(), func(id proc.ID) bool { return !slices.Contains(s.helpers, id) })
	}
	return s.children
}
