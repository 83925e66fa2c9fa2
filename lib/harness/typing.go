package harness

import (
	"errors"
	"runtime"
	"strings"
	"time"
	"unicode"
)

const (
	// nudgeAfter is how long an idle harness may sit on a message before Enter is pressed again.
	nudgeAfter = 3 * time.Second
	// patience is how long it may do so, or show one screen while it starts, before a person is called.
	patience = 20 * time.Second
)

// maxTyped is the longest line that a terminal in line mode takes whole.
var maxTyped = map[string]int{"linux": 4095, "darwin": 1023}[runtime.GOOS]

// letter is a message on its way to an interactive harness.
type letter struct {
	text  string
	raw   bool
	stuck *string // is set to why, while only a person can get it any further
}

// asText returns text in a form that no harness takes for one of its own commands.
func asText(text string) string { return new(unheard).add(text) }

// withoutControls drops what a terminal would take for keys, such as the end of a paste.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// receptive reports whether keys would reach the harness's editor. Two messages must not race
// to start a turn.
func (s *sitting) receptive() bool {
	return s.mood == busy || s.mood != booting && s.mood != asking && len(s.unheard) == 0
}

// deliver returns nil once the harness has the message. The caller holds the typing lock.
func (s *sitting) deliver(l letter, cancel <-chan struct{}) error {
	var clear bool
	ready := s.await(cancel, func() bool {
		if *l.stuck = ""; !s.receptive() || closed(s.left) {
			return false
		}
		if s.pane.LineMode() && longestLine(l.text) > maxTyped {
			*l.stuck = "a line of the message is longer than this harness's terminal can take; give the harness {prompt_file}, or have it read raw input"
			return false
		}
		if !l.raw {
			l.text = s.unheard.add(l.text)
		}
		clear = !s.interrupted.IsZero() && s.pane.Touched().Before(s.interrupted) // what a person has edited is theirs
		s.pasted, s.interrupted = l.text, time.Time{}
		return true
	})
	switch {
	case !ready:
		return errors.ErrUnsupported
	case s.seat.post != nil && !l.raw:
		return s.seat.post(l.text)
	case clear && s.seat.clear != "":
		s.pane.Type(s.seat.clear)
		time.Sleep(300 * time.Millisecond)
	}
	return s.paste(l, cancel)
}

func (s *sitting) paste(l letter, cancel <-chan struct{}) error {
	// An Enter right behind other keys is taken for part of a paste, above all of one with no end marker.
	pause := 300 * time.Millisecond
	if s.pane.Paste(strings.TrimRight(withoutControls(l.text), "\n")) {
		pause /= 3
	} else if s.pane.LineMode() {
		pause = 0
	}
	pasted := time.Now()
	var before string
	var heardCount int
	if !s.await(cancel, func() bool {
		before, heardCount = s.screen, s.heardCount
		return time.Since(pasted) > pause && s.mood != asking && before == s.pane.Screen()
	}) {
		return errors.ErrUnsupported
	}
	lines := s.pane.LineMode()
	s.pane.Type(enter)

	sent, nudged := time.Now(), false
	if !s.await(cancel, func() bool {
		taken := lines || l.raw || s.heardCount > heardCount || s.screen != before
		if reader, ok := s.seat.observer.(*screenReader); ok && taken && !l.raw {
			reader.submitted(&s.view)
		}
		switch waited := time.Since(sent); {
		case taken:
			*l.stuck = ""
		case waited > patience/2:
			*l.stuck = "it has not taken the message that was pasted into it"
		case waited > nudgeAfter && !nudged && s.mood != asking:
			nudged = true
			go s.pane.Type(enter)
		}
		return taken
	}) {
		return errors.ErrUnsupported
	}
	return nil
}

func longestLine(text string) (longest int) {
	for line := range strings.Lines(text) {
		longest = max(longest, len(line))
	}
	return longest
}
