// Package console lends a person's terminal to one program at a time. The program runs on a
// pty of ours, so that we can read its screen and type into it; every byte is relayed unchanged.
//
// The person's terminal is raw only while a program runs. When one ends, its processes are
// ended first, then the modes that it left on are switched off, then the terminal's settings are
// restored, and only then is Pane.Done closed. So the next program, or the person's shell, always
// finds the terminal as it was. Output is taken even after the terminal has hung up.
package console

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/term"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
)

// Console is this process's controlling terminal.
type Console struct {
	tty  *os.File
	fd   int
	pane atomic.Pointer[Pane]
	gone chan struct{}
}

// Open takes the controlling terminal, whatever stdin and stdout are. It reads nothing from
// it before the first program starts.
func Open() (*Console, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, fault.Refuse(fault.NoTerminal, "there is no terminal to run in (%v); use ssh -t, or --tmux", errors.Unwrap(err))
	}
	return &Console{tty: tty, fd: int(tty.Fd()), gone: make(chan struct{})}, nil
}

// Gone is closed when the terminal is found to have hung up.
func (c *Console) Gone() <-chan struct{} { return c.gone }

// Say writes a line for the person. It is for the times between programs.
func (c *Console) Say(line string) { fmt.Fprint(c.tty, line, "\r\n") }

// Start runs cmd until it exits or is stopped. The program before it must be done.
func (c *Console) Start(cmd *exec.Cmd) (*Pane, error) {
	cooked, err := term.MakeRaw(c.fd) // so that Ctrl-C reaches the program as a key
	if err != nil {
		return nil, err
	}
	size := c.size()
	p := newPane(size)
	cmd.Stdout = tee{c.tty, p.screen}
	p.Process, p.keyboard, err = proc.StartOnPTY(cmd, size)
	if err != nil {
		p.screen.close()
		return nil, errors.Join(err, term.Restore(c.fd, cooked))
	}
	if previous := c.pane.Swap(p); previous == nil {
		go c.relayKeys()
		go c.relaySize()
	}
	go func() {
		defer close(p.done)
		<-p.Process.Done()
		fmt.Fprint(c.tty, p.screen.close())
		_ = term.Restore(c.fd, cooked) // it fails when the terminal has gone
	}()
	return p, nil
}

func (c *Console) size() *pty.Winsize {
	size, err := pty.GetsizeFull(c.tty)
	if err != nil {
		size = &pty.Winsize{}
	}
	size.Cols, size.Rows = cmp.Or(size.Cols, 80), cmp.Or(size.Rows, 24)
	return size
}

// relayKeys passes what the person types to the running program, until the terminal hangs up.
func (c *Console) relayKeys() {
	defer close(c.gone)
	buf := make([]byte, 32<<10)
	for {
		n, err := c.tty.Read(buf)
		p := c.pane.Load()
		if p.ended() {
			// Between programs the terminal is in line mode, where Ctrl-D also reads as an end of file.
			if err != nil && !term.IsTerminal(c.fd) {
				return
			}
			continue
		}
		if err != nil {
			return
		}
		p.press(string(buf[:n]))
	}
}

// Write passes on what a person types somewhere else. Between programs it is dropped.
func (c *Console) Write(keys []byte) (int, error) {
	if p := c.pane.Load(); p != nil && !p.ended() {
		p.press(string(keys))
	}
	return len(keys), nil
}

// escapedTyping is the typing that starts with an escape: a paste, and Ctrl-C and Ctrl-D as the
// kitty keyboard protocol and xterm's modifyOtherKeys send them.
var escapedTyping = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\x1b\[(200~|(99|100)[\d:]*;[\d:]+u|27;\d+;(99|100)~)`)
})

// isTyping tells typing from a terminal's own reports, which start with an escape.
func isTyping(input string) bool {
	if !strings.HasPrefix(input, "\x1b") {
		return true
	}
	return escapedTyping().MatchString(input)
}

func (c *Console) relaySize() {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	for ; ; <-resized {
		if p := c.pane.Load(); !p.ended() {
			p.resize(c.size())
		}
	}
}

// tee goes on taking a program's output after the terminal has gone, or the program could not exit.
type tee struct {
	tty    *os.File
	screen *screen
}

func (t tee) Write(p []byte) (int, error) {
	_, _ = t.tty.Write(p)
	t.screen.draw(p)
	return len(p), nil
}
