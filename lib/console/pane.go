package console

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"fleetkit/lib/proc"
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// Pane is a program that is running on a Console.
type Pane struct {
	*proc.Process
	keyboard *os.File
	screen   *screen
	touched  atomic.Pointer[time.Time]
	done     chan struct{}
}

func newPane(size *pty.Winsize) *Pane {
	p := &Pane{screen: newScreen(int(size.Cols), int(size.Rows)), done: make(chan struct{})}
	p.touched.Store(&time.Time{})
	return p
}

// Done is closed once the program's processes are gone and the terminal is as it was before.
func (p *Pane) Done() <-chan struct{} { return p.done }

// Screen returns the text that a person would see.
func (p *Pane) Screen() string { return p.screen.text() }

// Drawn receives after the program has written something.
func (p *Pane) Drawn() <-chan struct{} { return p.screen.drawn }

// Touched returns when the person last typed some text.
func (p *Pane) Touched() time.Time { return *p.touched.Load() }

// press is Type for a person's keys. They are noted first, since they may be what ends the program.
func (p *Pane) press(keys string) {
	if isTyping(keys) {
		p.touched.Store(new(time.Now()))
	}
	p.Type(keys)
}

// Type sends keys, and returns when the terminal has taken them or the program has gone.
func (p *Pane) Type(keys string) {
	written := make(chan struct{})
	go func() {
		defer close(written)
		_, _ = p.keyboard.WriteString(keys) // it fails only once the program has gone
	}()
	select {
	case <-written:
	case <-p.done:
	}
}

// Paste sends text as a terminal would: between markers, if the program has asked for them.
// It reports whether it had.
func (p *Pane) Paste(text string) (bracketed bool) {
	bracketed = p.screen.bracketsPastes()
	if bracketed {
		text = pasteStart + text + pasteEnd
	}
	p.Type(text)
	return bracketed
}

// LineMode reports whether the kernel, and not the program, is gathering the keys into lines.
func (p *Pane) LineMode() (lines bool) {
	p.control(func(fd int) {
		state, err := unix.IoctlGetTermios(fd, getTermios)
		lines = err == nil && state.Lflag&unix.ICANON != 0
	})
	return lines
}

func (p *Pane) resize(size *pty.Winsize) {
	p.screen.resize(int(size.Cols), int(size.Rows))
	p.control(func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Cols, Xpixel: size.X, Ypixel: size.Y})
	})
}

// control acts on the terminal, unless it has been closed.
func (p *Pane) control(act func(fd int)) {
	if conn, err := p.keyboard.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { act(int(fd)) })
	}
}

func (p *Pane) ended() bool {
	select {
	case <-p.Process.Done():
		return true
	default:
		return false
	}
}
