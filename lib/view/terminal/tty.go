package terminal

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// tty is a terminal whose whole screen a live view takes.
type tty struct {
	in, out *os.File
	was     *term.State // nil while the view does not have it

	reads   chan string // closed when the terminal has gone
	reading bool
	unread  string
}

// openTTY returns nil if there is no terminal. Stdin may belong to a script, so keys are not read from it.
func openTTY(out *os.File) *tty {
	if !term.IsTerminal(int(out.Fd())) {
		return nil
	}
	in, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	return &tty{in: in, out: out, reads: make(chan string, 1)}
}

func (t *tty) write(text string) error {
	_, err := io.WriteString(t.out, text)
	return err
}

// take takes the screen. Without wrapping, a character that is wider there than we think spoils only its own
// line. Pasted text is bracketed, so that it is never taken for keys.
func (t *tty) take() (err error) {
	t.was, err = term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return err
	}
	return t.write(ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.ResetModeAutoWrap + ansi.SetModeBracketedPaste)
}

// release leaves the terminal as take found it. That fails only if it has gone.
func (t *tty) release() {
	if t.was == nil {
		return
	}
	_ = t.write(ansi.ResetModeBracketedPaste + ansi.SetModeAutoWrap + ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor)
	_ = term.Restore(int(t.in.Fd()), t.was)
	t.was = nil
}

// typed delivers what is typed next, for heard. It reads only when it is asked to, since a read cannot be
// called off, and would take a key from the next program that has the terminal.
func (t *tty) typed() <-chan string {
	if t.reading {
		return t.reads
	}
	t.reading = true
	go func() {
		buf := make([]byte, 4<<10)
		if n, err := t.in.Read(buf); err == nil {
			t.reads <- string(buf[:n])
		} else {
			close(t.reads)
		}
	}()
	return t.reads
}

// heard splits what typed has delivered into characters and escape sequences.
func (t *tty) heard(text string) (keys []string) {
	t.reading = false
	text = t.unread + text
	t.unread = ""
	for text != "" {
		key, _, size, state := ansi.DecodeSequence(text, ansi.NormalState, nil)
		midSequence := state != ansi.NormalState && strings.HasPrefix(text, escape+"[")
		if midSequence || !utf8.FullRuneInString(text) {
			t.unread = text
			break
		}
		keys = append(keys, key)
		text = text[max(size, 1):]
	}
	return keys
}

// pause keeps what is on the screen there until a key is pressed.
func (t *tty) pause() {
	was, err := term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return
	}
	_ = t.write("Press any key to go back.")
	_, _ = t.in.Read(make([]byte, 64))
	_ = t.write("\r" + ansi.EraseEntireLine)
	_ = term.Restore(int(t.in.Fd()), was)
}
