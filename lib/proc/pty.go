package proc

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// StartOnPTY is Start with a new terminal as the program's stdout, and as its stdin and stderr
// unless cmd has those. What the program draws goes to cmd.Stdout. The returned file is the
// terminal's keyboard, and is closed by the time of Done.
func StartOnPTY(cmd *exec.Cmd, size *pty.Winsize) (*Process, *os.File, error) {
	keyboard, tty, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer tty.Close()
	screen := cmd.Stdout
	cmd.Stdin = cmp.Or[io.Reader](cmd.Stdin, tty)
	cmd.Stdout = tty
	cmd.Stderr = cmp.Or[io.Writer](cmd.Stderr, tty)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setctty: true, Ctty: syscall.Stdout}
	var inner *Process
	if err = pty.Setsize(keyboard, size); err == nil {
		inner, err = Start(cmd)
	}
	if err != nil {
		keyboard.Close()
		return nil, nil, err
	}
	drawn := make(chan struct{})
	go func() {
		defer close(drawn)
		_, _ = io.Copy(screen, keyboard) // It ends with EIO once no process has the terminal open.
	}()
	p := &Process{family: inner.family, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer keyboard.Close()
		p.err = inner.Wait()
		select {
		case <-drawn:
		case <-time.After(Grace): // A process that escaped the sweep may keep the terminal open.
		}
	}()
	return p, keyboard, nil
}
