package harness

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness/wire"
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
	Trusted  bool                // the user has said to trust the repository
	OnScreen func(screen string) // is told when the screen has changed
	OnStatus func(Status)        // is told how a turn stands, when that changes

	current atomic.Pointer[instance]
	// undelivered is the messages that the last harness still had queued when it was ended.
	// Only Open and the turn's own end touch it, and those take turns.
	undelivered []string
}

// Status is what a person should know of an interactive turn.
type Status struct {
	Prompted bool   // the harness has taken the prompt
	Blocked  bool   // it waits for a person
	Why      string // the screen when blocked, or else why the turn may outlast the agent's work
}

// Argv returns the command line that Open would run.
func (t *Terminal) Argv(h *Harness, req Request) ([]string, error) {
	s, err := h.beginInteractive(req, t.Trusted)
	return append([]string{h.Command}, s.Args...), err
}

// Resumes reports whether Open would continue req.Session.
func (t *Terminal) Resumes(h *Harness, req Request) bool {
	if own, ok := h.Adapter.(ScreenOnly); ok {
		return t.current.Load().suits(h, req) || own.ResumesOnScreen(!strings.HasPrefix(req.Session, unnamed))
	}
	return h.Resumes
}

// Open starts a turn. One with no prompt is over as soon as the harness is idle.
func (t *Terminal) Open(h *Harness, req Request) (Conversation, error) {
	s := t.current.Load()
	if s.suits(h, req) {
		return s.begin(req.Prompt, false), nil
	}
	t.Close()
	if req.Session != "" { // a new conversation finds the undelivered messages in its handover
		req.Prompt = strings.TrimLeft(strings.Join(append([]string{req.Prompt}, t.undelivered...), "\n\n"), "\n")
	}
	t.undelivered = nil
	if req.Prompt != "" {
		req.Prompt = wire.AsMessage(req.Prompt)
	}
	l, err := h.beginInteractive(req, t.Trusted)
	if err != nil {
		return nil, err
	}
	pane, err := t.start(h, req, l)
	if err != nil {
		return nil, fmt.Errorf("harness %s: %w", h.Name, err)
	}
	s = newInstance(t, h, req, l, pane)
	t.current.Store(s)
	turn := s.begin(req.Prompt, l.Told)
	go s.watch() // only now, so that the turn sees all that it finds
	return turn, nil
}

func (t *Terminal) start(h *Harness, req Request, s TerminalLaunch) (Pane, error) {
	cmd, err := h.command(req.Dir, s.Args, slices.Concat(req.Env, s.Env))
	if err != nil {
		return nil, err
	}
	if err := WriteFiles(s.Files); err != nil {
		return nil, err
	}
	if err := h.applyPolicy(cmd, req, s.Writes...); err != nil {
		return nil, err
	}
	if s.Stdin != "" {
		cmd.Stdin = strings.NewReader(s.Stdin)
	}
	if err := s.inheritance.lend(); err != nil {
		return nil, err
	}
	pane, err := t.Start(cmd)
	if err != nil {
		s.inheritance.settle()
	}
	return pane, err
}

// Started reports whether a harness has been started and has not been closed by us. It may have left.
func (t *Terminal) Started() bool { return t.current.Load() != nil }

// Exited is closed when the harness has gone. It is nil unless Started is true.
func (t *Terminal) Exited() <-chan struct{} {
	if s := t.current.Load(); s != nil {
		return s.exited
	}
	return nil
}

// Signalled reports whether the harness has been ended by a signal from outside, and not by a
// person at its interface. It is for the time after Exited and before Close.
func (t *Terminal) Signalled() bool {
	s := t.current.Load()
	if s == nil || !closed(s.exited) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.signalled()
}

// PersonActed receives when, between turns, the harness may have begun one without us.
func (t *Terminal) PersonActed() <-chan struct{} {
	if s := t.current.Load(); s != nil {
		return s.acted
	}
	return nil
}

// ClaimTurn reports whether the harness has begun a turn without us, and what the person typed, if that is known. The next Open
// then joins that turn, and gives its prompt only to a replacement.
func (t *Terminal) ClaimTurn() (typed string, begun bool) {
	s := t.current.Load()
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
func (t *Terminal) Command(text string, cancel <-chan struct{}) error {
	s := t.current.Load()
	if s == nil {
		return errors.ErrUnsupported
	}
	s.typing.Lock()
	defer s.typing.Unlock()
	return s.deliver(message{text: text, raw: true, stuck: new(string)}, cancel)
}

// Close ends the harness, and waits until it has gone.
func (t *Terminal) Close() {
	if s := t.current.Swap(nil); s != nil {
		s.pane.Stop()
		<-s.exited
	}
}

// TerminalLaunch is how to run a harness's own interface and how to read it.
type TerminalLaunch struct {
	Args, Env   []string
	Files       map[string]string // written before the start
	Writes      []string          // those of the files to which the harness adds
	inheritance Inheritance
	Stdin       string                  // in place of the terminal
	Told        bool                    // the prompt is in the arguments, the files or stdin, and need not be pasted
	Post        func(text string) error // gives it a message, if there is a better way than pasting
	Interrupt   string                  // the key that ends a turn
	Clear       string                  // the key that drops the prompt which an interrupt has put back
	Observer
}

// These are keys, as a terminal sends them.
const (
	Escape = "\x1b"
	CtrlC  = "\x03"
	enter  = "\r"
)

func (h *Harness) beginInteractive(req Request, trusted bool) (TerminalLaunch, error) {
	a, ok := h.Adapter.(Interactive)
	if !ok {
		return TerminalLaunch{}, fmt.Errorf(`harness %s: it runs only headless here; to run its own interface, define it with "interactive" in fleet.json`, h.Name)
	}
	s, err := a.BeginInteractive(h, req, trusted)
	if err == nil {
		s.inheritance, err = h.inherit(req, trusted)
	}
	if err != nil {
		return s, fmt.Errorf("harness %s: %w", h.Name, err)
	}

	// Anything after "--" is the prompt.
	endOfFlags := slices.Index(s.Args, "--")
	if endOfFlags < 0 {
		endOfFlags = len(s.Args)
	}
	s.Args = slices.Insert(s.Args, endOfFlags, s.inheritance.Args...)
	return s, nil
}

// Supports returns nil if the harness can be run interactively, or else headless.
func (h *Harness) Supports(interactive bool) (err error) {
	if interactive {
		_, err = h.beginInteractive(Request{}, false)
	} else {
		_, err = h.Argv(Request{})
	}
	if err != nil {
		return fault.Refuse(fault.WrongMode, "%w", err)
	}
	return nil
}

// KnownByScreen reports whether only the screen tells what the harness's own interface is doing.
func (h *Harness) KnownByScreen() bool {
	_, screenOnly := h.Adapter.(ScreenOnly)
	return screenOnly
}

// ReportsWork reports whether the harness tells of its tokens or its tool calls when it is run in that way.
func (h *Harness) ReportsWork(interactive bool) bool {
	hidden := interactive && h.KnownByScreen()
	return (h.CountsTokens || h.ShowsCalls) && !hidden
}
