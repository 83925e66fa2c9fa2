package console

import (
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// screen is a copy of what a program has drawn.
type screen struct {
	drawn chan struct{}

	mu       sync.Mutex
	terminal *vt.Emulator
	brackets bool
	cached   *string

	escaped bool // the last byte of output was an escape
	inTitle bool // the output so far ends inside a window title
}

func newScreen(cols, rows int) *screen {
	s := &screen{terminal: vt.NewEmulator(cols, rows), drawn: make(chan struct{}, 1)}
	s.terminal.SetScrollbackSize(1)
	s.terminal.SetCallbacks(vt.Callbacks{
		EnableMode:  func(m ansi.Mode) { s.brackets = s.brackets || m == ansi.ModeBracketedPaste },
		DisableMode: func(m ansi.Mode) { s.brackets = s.brackets && m != ansi.ModeBracketedPaste },
	})
	go func() { _, _ = io.Copy(io.Discard, s.terminal) }() // the real terminal answers the program's queries
	return s
}

func (s *screen) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { _ = recover() }() // a sequence that trips the emulator must cost no more than a wrong copy
	s.cached = nil
	select {
	case s.drawn <- struct{}{}:
	default:
	}
	apply()
}

func (s *screen) draw(output []byte) {
	s.change(func() { _, _ = s.terminal.Write(s.plainTitles(output)) })
}

// plainTitles keeps only ASCII inside a title. The emulator takes the byte 0x9c for the end of
// one, even in the middle of a character such as ✳, and would print the rest.
func (s *screen) plainTitles(output []byte) []byte {
	kept := make([]byte, 0, len(output))
	for _, b := range output {
		switch {
		case s.escaped && b == ']':
			s.inTitle = true
		case b == ansi.BEL || b == ansi.ESC:
			s.inTitle = false
		}
		s.escaped = b == ansi.ESC
		if !s.inTitle || b < utf8.RuneSelf {
			kept = append(kept, b)
		}
	}
	return kept
}

func (s *screen) resize(cols, rows int) { s.change(func() { s.terminal.Resize(cols, rows) }) }

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cached == nil {
		s.cached = new(strings.Trim(s.terminal.String(), "\r\n"))
	}
	return *s.cached
}

func (s *screen) bracketsPastes() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.brackets
}

// close returns what undoes the modes that a killed program leaves on: colours, a hidden
// cursor, reports of pastes, focus, themes and the mouse, and both extended keyboards.
func (s *screen) close() (reset string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.terminal.Close()
	if s.terminal.IsAltScreen() {
		reset = "\x1b[?1049l"
	}
	return reset + "\x1b[0m\x1b[?25h\x1b[?2026;2004;1004;2031;1000;1002;1003;1006l\x1b[<u\x1b[>4m"
}
