package harness

import (
	"errors"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// terminalTurn is the Conversation of an interactive harness: one turn of an instance. An interrupt
// ends it as an answer does, since the harness is then simply idle.
type terminalTurn struct {
	*instance
	out    chan model.Event
	closed chan struct{} // closed by Close, or at the end of the turn
	close  func()

	// These are guarded by the instance's lock.
	status      Status
	heardBefore int       // heardCount when the turn began
	promptless  bool      // the turn has no prompt of ours
	sending     int       // how many messages are on their way
	taken       []string  // the messages that came after the prompt
	stuck       string    // why only a person can get a message any further
	stopping    bool      // we have interrupted the turn
	lastSent    time.Time // when a message was last sent
	nudged      bool      // Enter has been pressed again since then
}

// begin starts a turn. If told is set, the harness was given the prompt when it was started.
func (s *instance) begin(prompt string, told bool) *terminalTurn {
	s.typing.Lock() // held until the prompt is in, so that no later message overtakes it
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &terminalTurn{
		instance: s, out: make(chan model.Event), closed: make(chan struct{}),
		heardBefore: s.heardCount, promptless: s.claimed || prompt == "", lastSent: time.Now(),
	}
	t.close = sync.OnceFunc(func() { close(t.closed) })
	s.events = append([]model.Event{{Kind: model.Started, Session: s.session}}, s.events...)
	switch {
	case t.promptless:
		s.typing.Unlock()
	case told:
		s.unheard.Add(prompt)
		s.typing.Unlock()
	default:
		t.sending++
		go func() { _ = t.send(prompt) }()
	}
	if !s.begun {
		s.Outcome = nil
	}
	s.inTurn = true
	s.begun, s.claimed = false, false
	s.typed = ""
	go t.run()
	return t
}

// run passes on the turn's events. After a failure it ends the harness before it says so.
func (t *terminalTurn) run() {
	defer close(t.out)
	last := t.follow()
	if last.Kind != model.TurnEnd {
		t.close()
		t.terminal.Close()
		t.keepUndelivered()
	}
	t.out <- last
}

// follow passes on events and changes of status until the turn is over, and returns its last event.
func (t *terminalTurn) follow() model.Event {
	var told Status
	for {
		var events []model.Event
		var status Status
		var last *model.Event
		news := t.await(t.closed, func() bool {
			t.assess()
			status = t.status
			events, t.events = t.events, nil
			last = t.lastEvent()
			if last != nil {
				t.finish()
			}
			return len(events) > 0 || status != told || last != nil
		})
		if !news {
			return wire.Failed(model.Aborted, "interrupted")
		}
		if status != told {
			t.terminal.OnStatus(status)
			told = status
		}
		for _, e := range events {
			t.out <- e
		}
		if last != nil {
			return *last
		}
	}
}

// keepUndelivered keeps for a successor the messages that the harness took, but never gave to its model.
func (t *terminalTurn) keepUndelivered() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.terminal.undelivered = slices.DeleteFunc(t.taken, func(text string) bool { return !slices.Contains(t.unheard, text) })
}

// finish returns the instance to its state between turns.
func (t *terminalTurn) finish() {
	t.close()
	if t.stopping || t.Outcome == nil || t.Outcome.Text == "" {
		t.interrupted = time.Now()
	}
	t.inTurn = false
	t.typed, t.Outcome = "", nil
}

// send is Send for a caller that has counted itself in and holds the typing lock.
func (t *terminalTurn) send(text string) error {
	defer t.typing.Unlock()
	err := t.deliver(message{text: text, stuck: &t.stuck}, t.closed)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sending--
	t.lastSent = time.Now()
	t.nudged, t.stopping = false, false
	return err
}

func (t *terminalTurn) Send(text string) error {
	t.mu.Lock()
	t.sending++
	t.mu.Unlock()
	t.typing.Lock()
	err := t.send(text)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		t.taken = append(t.taken, wire.AsMessage(text))
	}
	return err
}

func (t *terminalTurn) Interrupt() error {
	go t.await(t.closed, func() bool {
		aboutToWork := t.State == StateIdle && len(t.unheard) > 0
		if t.State == StateStarting || aboutToWork { // the key would come before the turn
			return false
		}
		// A dialog that comes before the prompt is left for a person to answer.
		t.stopping = t.State != StateDialog || t.heardAny()
		if t.stopping && !t.State.atPrompt() {
			t.commanded = time.Now()
			go t.pane.Type(t.launch.Interrupt)
		}
		return true
	})
	return nil
}

func (t *terminalTurn) Events() <-chan model.Event { return t.out }
func (t *terminalTurn) Roots() []proc.ID           { return t.pane.Roots() }
func (t *terminalTurn) SetModel(_, _ string) error { return errors.ErrUnsupported }
func (t *terminalTurn) Close()                     { t.close() }
