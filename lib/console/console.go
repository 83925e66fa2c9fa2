// Package console lends a person's terminal to one program at a time. The program runs on a
// pty of ours, so that we can read its screen and type into it; every byte is relayed unchanged.
package console

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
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
	if p.Process, p.keyboard, err = proc.StartOnPTY(cmd, size); err != nil {
		p.screen.close()
		return nil, errors.Join(err, term.Restore(c.fd, cooked))
	}
	if c.pane.Swap(p) == nil {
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

func (c *Console) relayKeys() {
	defer close(c.gone)
	for buf := make([]byte, 32<<10); ; {
		n, err := c.tty.Read(buf)
		if p := c.pane.Load(); p.ended() && (err == nil || c.alive()) {
			continue // in line mode, where Ctrl-D reads as an end of file
		} else if err != nil {
			return
		} else if p.Type(string(buf[:n])); isText(buf[:n]) {
			p.touch()
		}
	}
}

func (c *Console) alive() bool { return term.IsTerminal(c.fd) }

// isText tells typing from a terminal's own reports, which start with an escape.
func isText(input []byte) bool {
	return !bytes.HasPrefix(input, []byte("\x1b")) || bytes.HasPrefix(input, []byte(pasteStart))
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
