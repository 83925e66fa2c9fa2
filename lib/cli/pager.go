package cli

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
)

// lent counts the programs that have the terminal. Ctrl-C is theirs meanwhile.
var lent atomic.Int32

// LendTerminal says that another program has the terminal, until takeBack is called. A pager or a
// shell outlives Ctrl-C, and would be left on the screen if this process did not.
func LendTerminal() (takeBack func()) {
	lent.Add(1)
	return func() { lent.Add(-1) }
}

// OutliveCtrlC begins a script whose shell is to wait for the program that it has lent the terminal to.
const OutliveCtrlC = "trap : INT; "

// Redirect sends the command's output, and that of its lanes, to out, which is to make it safe for a terminal.
// It is closed when the command has ended.
func (a *App) Redirect(out io.WriteCloser) { a.redirected = out }

func (a *App) stdout() io.Writer {
	if a.redirected != nil {
		return a.redirected
	}
	return os.Stdout
}

func (a *App) closeOutput() {
	if a.redirected == nil {
		return
	}
	if err := a.redirected.Close(); err != nil {
		a.Report(err)
	}
}

// Pager shows what is written to it through a shell command, which starts at the first write. With no
// command, it writes to stdout.
type Pager struct {
	Command string

	cmd      *exec.Cmd
	input    io.WriteCloser
	takeBack func()
}

func (p *Pager) Write(text []byte) (int, error) {
	if p.Command == "" {
		return os.Stdout.Write(text)
	}
	if p.cmd == nil {
		if err := p.start(); err != nil {
			return 0, err
		}
	}
	return p.input.Write(text)
}

func (p *Pager) start() error {
	cmd := exec.Command("/bin/sh", "-c", OutliveCtrlC+p.Command)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr

	// These are git's defaults, by which colour gets through and a short text needs no key. The user's own come later, and win.
	cmd.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...)
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd = cmd
	p.input = input
	p.takeBack = LendTerminal()
	return nil
}

// Close waits until the person has left the pager.
func (p *Pager) Close() error {
	if p.cmd == nil {
		return nil
	}
	defer p.takeBack()

	// The pager has said for itself what went wrong, and one that was left early has done nothing wrong.
	_ = p.input.Close()
	_ = p.cmd.Wait()
	return nil
}

// NewPager returns a pager for a command. If that names a program which is not installed, as git's
// default may, it says so and uses none.
func (a *App) NewPager(command string) *Pager {
	program, _, _ := strings.Cut(command, " ")
	needsShell := strings.ContainsAny(program, `=$~"'({`)
	if _, err := exec.LookPath(program); err != nil && command != "" && !needsShell {
		a.Notice("the pager %q is not found, so none is used; install it, or set git's core.pager", program)
		return &Pager{}
	}
	return &Pager{Command: command}
}
