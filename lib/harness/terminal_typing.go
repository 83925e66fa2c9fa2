package harness

import (
	"errors"
	"runtime"
	"strings"
	"time"
	"unicode"
)

const (
	// nudgeAfter is how long an idle harness may leave a message in its editor before Enter is pressed again.
	nudgeAfter = 3 * time.Second
	// stuckAfter is how long it may do so, or show one screen while it starts, before a person is called.
	stuckAfter = 20 * time.Second
)

// maxTyped is the longest line that a terminal in line mode takes whole.
var maxTyped = map[string]int{"linux": 4095, "darwin": 1023}[runtime.GOOS]

// message is a message on its way to an interactive harness.
type message struct {
	text  string
	raw   bool    // it is typed as it is, so that it may be a command
	stuck *string // while only a person can get it any further, this says why
}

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
func (s *instance) receptive() bool {
	switch s.State {
	case StateBusy:
		return true
	case StateStarting, StateDialog:
		return false
	}
	return len(s.unheard) == 0
}

// deliver returns nil once the harness has the message. The caller holds the typing lock.
func (s *instance) deliver(m message, cancel <-chan struct{}) error {
	var clear bool
	ready := s.await(cancel, func() bool {
		*m.stuck = ""
		if !s.receptive() || closed(s.exited) {
			return false
		}
		if s.pane.LineMode() && longestLine(m.text) > maxTyped {
			*m.stuck = "a line of the message is longer than this harness's terminal can take; give the harness {prompt_file}, or have it read raw input"
			return false
		}
		if m.raw {
			s.commanded = time.Now()
		} else {
			m.text = s.unheard.Add(m.text)
		}
		clear = !s.interrupted.IsZero() && s.pane.Touched().Before(s.interrupted) // what a person has edited is theirs
		s.pasted, s.interrupted = m.text, time.Time{}
		return true
	})
	switch {
	case !ready:
		return errors.ErrUnsupported
	case s.launch.Post != nil && !m.raw:
		return s.launch.Post(m.text)
	case clear && s.launch.Clear != "":
		s.pane.Type(s.launch.Clear)
		time.Sleep(300 * time.Millisecond)
	}
	return s.paste(m, cancel)
}

// paste puts a message into the editor, and submits it once it has been drawn.
func (s *instance) paste(m message, cancel <-chan struct{}) error {
	// An Enter right behind other keys is taken for part of a paste, above all of one with no end marker.
	pause := 300 * time.Millisecond
	if s.pane.Paste(strings.TrimRight(withoutControls(m.text), "\n")) {
		pause /= 3
	} else if s.pane.LineMode() {
		pause = 0
	}
	pasted := time.Now()
	var before string
	var heardCount int
	drawn := func() bool {
		before, heardCount = s.Screen, s.heardCount
		return time.Since(pasted) > pause && s.State != StateDialog && before == s.pane.Screen()
	}
	if !s.await(cancel, drawn) {
		return errors.ErrUnsupported
	}
	return s.submit(m, before, heardCount, cancel)
}

// submit presses Enter on a pasted message, and waits until the screen or the count of messages
// heard differs from what it was before.
func (s *instance) submit(m message, before string, heardCount int, cancel <-chan struct{}) error {
	lineMode := s.pane.LineMode()
	s.pane.Type(enter)

	sent, nudged := time.Now(), false
	accepted := func() bool {
		taken := lineMode || m.raw || s.heardCount > heardCount || s.Screen != before
		if reader, ok := s.launch.Observer.(*screenReader); ok && taken && !m.raw {
			reader.submitted(&s.View)
		}
		switch waited := time.Since(sent); {
		case taken:
			*m.stuck = ""
		case waited > stuckAfter/2:
			*m.stuck = "it has not taken the message that was pasted into it"
		case waited > nudgeAfter && !nudged && s.State != StateDialog:
			nudged = true
			go s.pane.Type(enter)
		}
		return taken
	}
	if !s.await(cancel, accepted) {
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
