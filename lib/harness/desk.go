package harness

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/proc"
)

// Pane is a program in a terminal that a person can see and type into.
type Pane interface {
	Screen() string
	Drawn() <-chan struct{} // receives after the program has written something
	Touched() time.Time     // when the person last typed
	LineMode() bool         // the kernel, not the program, gathers keys into lines
	Type(keys string)
	Paste(text string) (bracketed bool)

	Roots() []proc.ID
	Members() []proc.ID
	Stop()
	Done() <-chan struct{}
	Wait() error
}

// Terminal runs harnesses with their own interfaces, one at a time. A harness stays from one turn
// to the next, and is replaced when a turn fails or asks for another model.
type Terminal struct {
	Start    func(*exec.Cmd) (Pane, error)
	Trusted  string              // the repository, if the user has said to trust it
	OnScreen func(screen string) // is told when the screen has changed
	OnStatus func(Status)        // is told how a turn stands, when that changes

	now atomic.Pointer[sitting]
	// stranded is the messages that the last harness still had queued when it was ended.
	// Only Open and the turn's own end touch it, and those take turns.
	stranded []string
}

// Status is what a person should know of an interactive turn.
type Status struct {
	Prompted bool   // the harness has taken the prompt
	Blocked  bool   // it waits for a person
	Why      string // the screen when blocked, or else why the turn may outlast the agent's work
}

// Argv returns the command line that Open would run.
func (d *Terminal) Argv(h *Harness, req Request) ([]string, error) {
	s, err := h.sit(req, d.Trusted)
	return append([]string{h.Command}, s.args...), err
}

// Resumes reports whether Open would continue req.Session.
func (d *Terminal) Resumes(h *Harness, req Request) bool {
	if own, ok := h.adapter.(*defined); ok && strings.HasPrefix(req.Session, unnamed) {
		return d.now.Load().suits(h, req) || own.resumesUnnamed()
	}
	return h.Resumes
}

// Open starts a turn. One with no prompt is over as soon as the harness is idle.
func (d *Terminal) Open(h *Harness, req Request) (Conversation, error) {
	s := d.now.Load()
	if s.suits(h, req) {
		return s.begin(req.Prompt, false), nil
	}
	d.Close()
	if req.Session != "" { // a new conversation finds them in its handover
		req.Prompt = strings.TrimLeft(strings.Join(append([]string{req.Prompt}, d.stranded...), "\n\n"), "\n")
	}
	if d.stranded = nil; req.Prompt != "" {
		req.Prompt = asText(req.Prompt)
	}
	seat, err := h.sit(req, d.Trusted)
	if err != nil {
		return nil, err
	}
	pane, err := d.start(h, req, seat)
	if err != nil {
		return nil, fmt.Errorf("harness %s: %w", h.Name, err)
	}
	s = newSitting(d, h, req, seat, pane)
	d.now.Store(s)
	defer func() { go s.watch() }() // once the turn is there to see what it finds
	return s.begin(req.Prompt, seat.told), nil
}

func (d *Terminal) start(h *Harness, req Request, s seat) (Pane, error) {
	cmd, err := h.command(req.Dir, s.args, slices.Concat(req.Env, s.env))
	for name, text := range s.files {
		err = errors.Join(err, disk.Write(name, []byte(text), disk.PrivateFile))
	}
	if err == nil && s.before != nil {
		err = s.before()
	}
	if err != nil {
		return nil, err
	}
	if s.stdin != "" {
		cmd.Stdin = strings.NewReader(s.stdin)
	}
	return d.Start(cmd)
}

// Started reports whether a harness has been started and has not been closed by us. It may have left.
func (d *Terminal) Started() bool { return d.now.Load() != nil }

// Exited is closed when the harness has gone. It is nil while the desk is not occupied.
func (d *Terminal) Exited() <-chan struct{} {
	if s := d.now.Load(); s != nil {
		return s.left
	}
	return nil
}

// PersonActed receives when, between turns, the harness may have begun one without us.
func (d *Terminal) PersonActed() <-chan struct{} {
	if s := d.now.Load(); s != nil {
		return s.stirred
	}
	return nil
}

// ClaimTurn reports whether it has, and what the person typed, if that is known. The next Open
// then joins that turn, and gives its prompt only to a replacement.
func (d *Terminal) ClaimTurn() (typed string, begun bool) {
	s := d.now.Load()
	if s == nil {
		return "", false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claimed = s.begun
	return s.typed, s.begun
}

// Command types text as it is, so that the harness may take it for one of its own commands.
// It waits while the harness is not ready, and fails if that has gone or cancel is closed.
func (d *Terminal) Command(text string, cancel <-chan struct{}) error {
	s := d.now.Load()
	if s == nil {
		return errors.ErrUnsupported
	}
	s.typing.Lock()
	defer s.typing.Unlock()
	return s.deliver(letter{text: text, raw: true, stuck: new(string)}, cancel)
}

// Close ends the harness, and waits until it has gone.
func (d *Terminal) Close() {
	if s := d.now.Swap(nil); s != nil {
		s.pane.Stop()
		<-s.left
	}
}
