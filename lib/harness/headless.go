package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// grace is how long a live harness gets to save its session and leave by itself.
const grace = 3 * time.Second

// headlessTurn is the Conversation of a headless harness.
type headlessTurn struct {
	process *proc.Process
	events  chan model.Event
	closed  atomic.Bool
	started chan struct{} // closed once process is set
	noAbort bool

	emitting sync.Mutex // held while an event waits for the reader, who may be calling Send

	mu          sync.Mutex
	decoder     Decoder
	live        LiveDecoder   // the decoder again, for as long as it takes commands
	posted      chan struct{} // wakes feed
	resuming    bool          // a session was asked for, and the harness has not yet named it
	interrupted bool
	ended       bool
}

func start(h *Harness, req Request, l Launch) (*headlessTurn, error) {
	cmd, err := h.command(cmp.Or(l.Dir, req.Dir), l.Args, slices.Concat(req.Env, l.Env))
	if err != nil {
		return nil, err
	}
	if l.Dir != "" {
		if err := os.MkdirAll(l.Dir, 0o700); err != nil {
			return nil, err
		}
	}
	if err := WriteFiles(l.Files); err != nil {
		return nil, err
	}
	if err := h.applyPolicy(cmd, req); err != nil {
		return nil, err
	}
	t := &headlessTurn{decoder: l.Decoder, events: make(chan model.Event, 16), started: make(chan struct{}), posted: make(chan struct{}, 1)}
	t.noAbort = l.NoAbort
	t.resuming = req.Session != "" && h.Verified != "" // others need not name their session
	t.events <- model.Event{Kind: model.Started}
	stdout, stderr := &lines{each: t.read, skipped: t.skip}, &proc.Tail{Max: 4 << 10}
	if req.Tap != nil {
		stdout.each = func(line []byte) { req.Tap(line); t.read(line) }
	}
	cmd.Stdin = strings.NewReader(l.Stdin)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if e, ok := l.Decoder.(StderrDecoder); ok {
		decodeStderr := func(line []byte) { t.emit(func() []model.Event { return e.DecodeStderr(line) }) }
		cmd.Stderr = io.MultiWriter(stderr, &lines{each: decodeStderr, skipped: t.skip})
	}
	begin := req.Policy.Start
	if l.TTY {
		begin = onTerminal(stdout, l.Stdin != "")
	}
	if err := l.inheritance.lend(); err != nil {
		return nil, err
	}
	if err := t.run(cmd, begin); err != nil {
		l.inheritance.settle()
		return nil, err
	}
	go func() {
		defer close(t.events)
		status := proc.ExitCode(t.process.Wait())
		l.inheritance.settle()
		stdout.flush()
		t.emit(func() []model.Event { return []model.Event{t.decoder.Exited(status, stderr.String())} })
	}()
	return t, nil
}

func (t *headlessTurn) run(cmd *exec.Cmd, begin func(*exec.Cmd) (*proc.Process, error)) (err error) {
	if commands, ok := t.decoder.(LiveDecoder); ok {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		defer r.Close()
		cmd.Stdin, t.live = r, commands
		go t.feed(w, commands)
	}
	t.process, err = begin(cmd)
	if err != nil {
		_ = t.command(func(LiveDecoder) error { t.live = nil; return nil })
		return err
	}
	close(t.started)
	return nil
}

// feed writes commands to the harness, and closes its stdin when there will be no more.
func (t *headlessTurn) feed(stdin io.WriteCloser, commands LiveDecoder) {
	defer stdin.Close()
	for ; ; <-t.posted {
		t.mu.Lock()
		lines, last := commands.Take(), t.live == nil
		t.mu.Unlock()
		if _, err := stdin.Write(lines); err != nil || last {
			return
		}
	}
}

func (t *headlessTurn) read(line []byte) {
	t.emit(func() []model.Event { return t.decoder.Decode(line) })
}

func (t *headlessTurn) skip() {
	t.emit(func() []model.Event {
		return wire.Say(model.Notice, fmt.Sprintf("skipped a line of output over the limit of %d MiB", MaxLine>>20))
	})
}

// emit runs a step of the decoder and hands on its events, up to the one that ends the turn.
func (t *headlessTurn) emit(decode func() []model.Event) {
	t.emitting.Lock()
	defer t.emitting.Unlock()
	for _, e := range t.step(decode) {
		t.events <- e
	}
}

func (t *headlessTurn) step(decode func() []model.Event) []model.Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer signal(t.posted)
	if t.ended {
		return nil
	}
	events := decode()
	t.resuming = t.resuming && !slices.ContainsFunc(events, func(e model.Event) bool { return e.Session != "" })
	last := slices.IndexFunc(events, func(e model.Event) bool { return e.Kind == model.TurnEnd || e.Kind == model.Failed })
	if last < 0 {
		return events
	}
	if events[last].Kind == model.Failed {
		events[last] = t.explain(events[last])
	}
	if t.live != nil {
		time.AfterFunc(grace, t.Close)
	} else {
		t.Close() // some harnesses linger after their result
	}
	t.ended, t.live = true, nil
	return events[:last+1]
}

// explain adds to a failure what the decoder cannot know: what we asked of the harness.
func (t *headlessTurn) explain(e model.Event) model.Event {
	wasSignalled := e.Failure != nil && e.Failure.Code == model.Signalled
	switch {
	case t.interrupted:
		return wire.Failed(model.Aborted, "interrupted")
	case t.closed.Load() && wasSignalled:
		return wire.Failed(model.Aborted, "interrupted") // the signal was ours
	case t.resuming && !t.closed.Load() && !wasSignalled:
		e.Failure.Code = model.ResumeFailed
	}
	return e
}

// command has a live decoder post a command, if the harness still takes any.
func (t *headlessTurn) command(post func(LiveDecoder) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer signal(t.posted)
	if t.live == nil || t.interrupted {
		return errors.ErrUnsupported
	}
	return post(t.live)
}

func (t *headlessTurn) Events() <-chan model.Event { return t.events }
func (t *headlessTurn) Roots() []proc.ID           { return t.process.Roots() }

func (t *headlessTurn) Send(text string) error {
	return t.command(func(l LiveDecoder) error { return l.Send(text) })
}

func (t *headlessTurn) SetModel(model, effort string) error {
	return t.command(func(l LiveDecoder) error { return l.SetModel(model, effort) })
}

func (t *headlessTurn) Interrupt() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer signal(t.posted)
	t.interrupted = true
	if t.live == nil || t.noAbort {
		t.Close()
		return nil
	}
	t.live.Abort()
	time.AfterFunc(grace, t.Close)
	return nil
}

func (t *headlessTurn) Close() {
	t.closed.Store(true)
	go func() {
		<-t.started
		t.process.Stop()
	}()
}
