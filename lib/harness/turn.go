package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"fleetkit/lib/proc"
	"fleetkit/lib/stage"
)

// launch is how to run one turn and how to read it.
type launch struct {
	args, env []string
	files     map[string]string // written before the start
	stdin     string
	decoder
}

// decoder turns one turn's output into events.
type decoder interface {
	// decode reads a line of stdout, which is valid only during the call.
	decode(line []byte) []Event
	// exited gives the last event of a turn whose output did not end it.
	exited(status int, stderr string) Event
}

// turn is the Conversation of a headless harness.
type turn struct {
	decoder decoder
	process *proc.Process
	events  chan Event
	started chan struct{} // closed once process is set
	ended   bool
}

func start(h *Harness, req Request, l launch) (*turn, error) {
	path, err := proc.Look(h.Command)
	if err != nil {
		return nil, err
	}
	for name, text := range l.files {
		if err := stage.Write(name, []byte(text), stage.PrivateFile); err != nil {
			return nil, err
		}
	}
	t := &turn{decoder: l.decoder, events: make(chan Event, 16), started: make(chan struct{})}
	t.events <- Event{Kind: Started}
	stdout, stderr := &lines{each: t.read, skipped: t.skip}, &proc.Tail{Max: 4 << 10}
	cmd := exec.Command(path, l.args...)
	cmd.Dir, cmd.Env = req.Dir, slices.Concat(os.Environ(), []string{"PWD=" + req.Dir}, req.Env, l.env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(l.stdin), stdout, stderr
	if t.process, err = proc.Start(cmd); err != nil {
		return nil, err
	}
	close(t.started)
	go func() {
		defer close(t.events)
		status := proc.ExitCode(t.process.Wait())
		stdout.flush()
		t.emit(t.decoder.exited(status, stderr.String()))
	}()
	return t, nil
}

func (t *turn) read(line []byte) {
	for _, e := range t.decoder.decode(line) {
		t.emit(e)
	}
}

func (t *turn) skip() {
	t.emit(Event{Kind: Notice, Text: fmt.Sprintf("skipped a line of output over the limit of %d MiB", MaxLine>>20)})
}

func (t *turn) emit(e Event) {
	if t.ended {
		return
	}
	t.events <- e
	if t.ended = e.Kind == TurnEnd || e.Kind == Failed; t.ended {
		t.Close() // some harnesses linger after their result
	}
}

func (t *turn) Events() <-chan Event          { return t.events }
func (t *turn) Send(string) error             { return errors.ErrUnsupported }
func (t *turn) SetModel(string, string) error { return errors.ErrUnsupported }
func (t *turn) Roots() []proc.ID              { return t.process.Roots() }

func (t *turn) Interrupt() error {
	t.Close()
	return nil
}

func (t *turn) Close() {
	go func() {
		<-t.started
		t.process.Stop()
	}()
}
