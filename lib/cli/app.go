package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jq"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// App is a running command's home, output and exit code. It is safe for concurrent use.
type App struct {
	Home *home.Home

	name        string
	stage       bool // stdout is a stream of tasks, which carries errors too
	markdown    MarkdownReader
	command     *kong.Context
	form        Form
	jq          *jq.Query
	cancel      context.CancelCauseFunc
	forwarding  forwarding
	escalations escalations
	redirected  io.WriteCloser
	caller      task.Caller
	findCaller  sync.Once
	overruling  string
	releasing   bool

	mu   sync.Mutex
	exit int

	first firstOnly
}

// Form is how tasks are to be printed.
type Form struct {
	JSON, Short bool
	Line        func(*task.Task) string // for a person
}

// SetForm is called by the grammar of a command that prints tasks.
func (a *App) SetForm(f Form) { a.form = f }

// Write sends data to stdout. When the reader has gone, it quietly ends the command.
func (a *App) Write(p []byte) (int, error) {
	n, err := a.stdout().Write(p)
	if errors.Is(err, syscall.EPIPE) {
		a.cancel(signalled(syscall.SIGPIPE))
	} else if err != nil {
		a.Report(fmt.Errorf("cannot write the output: %w", err))
		a.cancel(err)
	}
	return n, err
}

// MindReader ends the command, as Write does, if the reader of stdout has gone. A command that
// waits calls it now and then: the reader may have been the one to do what it waits for.
func (a *App) MindReader() {
	stdout := []unix.PollFd{{Fd: 1, Events: unix.POLLOUT}}
	if n, _ := unix.Poll(stdout, 0); n > 0 && stdout[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
		a.cancel(signalled(syscall.SIGPIPE))
	}
}

// Print writes v as one line of JSON, or what --jq makes of it. A task is written in the command's Form.
func (a *App) Print(v any) {
	t, isTask := v.(*task.Task)
	switch {
	case !isTask, a.Forwarded():
	case a.form.Short:
		v = a.short(t)
	case a.form.Line != nil && a.ForPerson():
		fmt.Fprint(a, a.form.Line(t))
		return
	}
	line, err := jsonx.Marshal(v)
	if err == nil && a.Forwarded() {
		_, _ = a.Write(remote.Mark(v, line)) // The caller applies --jq and shows it.
		return
	}
	lines := [][]byte{line}
	if err == nil && a.jq != nil {
		lines, err = a.jq.Filter(line)
	}
	if err != nil {
		a.Report(err)
		return
	}
	var out []byte
	for _, line := range lines {
		if raw, err := jsontext.AppendUnquote(nil, line); err == nil && a.jq != nil {
			line = raw
		}
		out = append(append(out, line...), '\n')
	}
	if onTerminal() {
		out = []byte(Plain(string(out)))
	}
	_, _ = a.Write(out) // Write reports its own failure.
}

// Emit writes a task. With an error, the task carries it, and stderr and the exit code say so.
// Only a stage prints a task that has an error.
func (a *App) Emit(t *task.Task, err error) {
	if !a.first.admits() {
		return
	}
	if err != nil {
		t.Error = fault.From(err)
		t.Error.Stage = a.name
	}
	hint := a.keepIfEscalated(t, err)
	switch {
	case err == nil:
	case hint != "":
		a.Notice("%s: %s; %s", t.ID, t.Error.Message, hint)
	case t.ID != "":
		a.Notice("%s: %s", t.ID, t.Error.Message)
	default:
		a.Notice("%s", t.Error.Message)
	}
	if t.Error != nil {
		a.Exit(cmp.Or(t.Error.Exit, fault.ExitFailed))
	}
	if a.stage || t.Error == nil {
		a.Print(t)
	}
}

// Abort reports a failure that belongs to no task. A stage writes it down the pipe as well,
// so that the pipeline fails even without pipefail.
func (a *App) Abort(err error) {
	if a.stage && !onTerminal() {
		a.Emit(&task.Task{}, err)
	} else {
		a.Report(err)
	}
}

// Report writes an error to stderr and counts it in the exit code.
func (a *App) Report(err error) {
	e := fault.From(err)
	a.Notice("%s", e.Message)
	a.Exit(e.Exit)
}

// Exit counts an outcome in the exit code.
func (a *App) Exit(code int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.exit = fault.Worst(a.exit, code)
}

// Notice writes one line to stderr.
func (a *App) Notice(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", a.name, OneLine(fmt.Sprintf(format, args...)))
}

// NotAStage says that this command prints text, among which a line of JSON would be noise.
func (a *App) NotAStage() { a.stage = false }

// ForPerson reports whether output is read by a person: on a terminal, with no flag that asks for JSON.
func (a *App) ForPerson() bool { return a.jq == nil && !a.form.JSON && !a.form.Short && onTerminal() }
