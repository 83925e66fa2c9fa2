package harness

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// round is the Conversation of an interactive harness: one turn of a sitting. An interrupt
// ends it as an answer does, since the harness is then simply idle.
type round struct {
	*sitting
	out    chan model.Event
	closed chan struct{} // by the caller, or at the end
	close  func()

	// These are guarded by the sitting's lock.
	status   Status
	first    int      // heardCount before this turn
	empty    bool     // it has no prompt of ours
	sending  int      // messages on their way
	taken    []string // the messages that came after the prompt
	stuck    string   // why only a person can get a message any further
	stopping bool
	touched  time.Time // when a message was last sent
	nudged   bool      // Enter has been pressed again since then
}

func (s *sitting) begin(prompt string, told bool) *round {
	s.typing.Lock() // until the prompt is in, so that no later message overtakes it
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &round{sitting: s, out: make(chan model.Event), closed: make(chan struct{}), first: s.heardCount, touched: time.Now()}
	r.close = sync.OnceFunc(func() { close(r.closed) })
	s.events = append([]model.Event{{Kind: model.Started, Session: s.session}}, s.events...)
	switch r.empty = s.claimed || prompt == ""; {
	case told && !r.empty:
		s.unheard.add(prompt)
		fallthrough
	case r.empty:
		s.typing.Unlock()
	default:
		r.sending++
		go func() { _ = r.send(prompt) }()
	}
	if !s.begun {
		s.outcome = nil
	}
	s.inTurn, s.begun, s.claimed, s.typed = true, false, false, ""
	go r.run()
	return r
}

func (r *round) run() {
	defer close(r.out)
	var told Status
	for last := (*model.Event)(nil); last == nil; {
		var events []model.Event
		var status Status
		news := r.await(r.closed, func() bool {
			r.assess()
			events, status, last = r.events, r.status, r.verdict()
			if r.events = nil; last != nil {
				r.finish()
			}
			return len(events) > 0 || status != told || last != nil
		})
		if status != told && news {
			r.desk.OnStatus(status)
			told = status
		}
		for _, e := range events {
			r.out <- e
		}
		if last != nil && last.Kind == model.TurnEnd {
			r.out <- *last
		} else if last != nil || !news {
			r.close()
			r.desk.Close()
			r.strand()
			r.out <- *cmp.Or(last, new(failed(model.Aborted, "interrupted")))
			return
		}
	}
}

// strand keeps for a successor the messages that the harness took, but never gave to its model.
func (r *round) strand() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.desk.stranded = slices.DeleteFunc(r.taken, func(text string) bool { return !slices.Contains(r.unheard, text) })
}

func (r *round) finish() {
	if r.close(); r.stopping || r.outcome == nil || r.outcome.Text == "" {
		r.interrupted = time.Now()
	}
	r.inTurn, r.typed, r.outcome = false, "", nil
}

// send is Send for a caller that has counted itself in and holds the typing lock.
func (r *round) send(text string) error {
	defer r.typing.Unlock()
	err := r.deliver(letter{text: text, stuck: &r.stuck}, r.closed)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sending, r.touched, r.nudged, r.stopping = r.sending-1, time.Now(), false, false
	return err
}

func (r *round) Send(text string) error {
	r.mu.Lock()
	r.sending++
	r.mu.Unlock()
	r.typing.Lock()
	err := r.send(text)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.taken = append(r.taken, asText(text))
	}
	return err
}

func (r *round) Interrupt() error {
	go r.await(r.closed, func() bool {
		if r.mood == booting || r.mood == resting && len(r.unheard) > 0 { // the key would come before the turn
			return false
		}
		if r.stopping = r.mood != asking || r.heardCount > r.first; r.mood != resting && r.mood != lingering && r.stopping {
			go r.pane.Type(r.seat.interrupt)
		}
		return true
	})
	return nil
}

func (r *round) Events() <-chan model.Event { return r.out }
func (r *round) Roots() []proc.ID           { return r.pane.Roots() }
func (r *round) SetModel(_, _ string) error { return errors.ErrUnsupported }
func (r *round) Close()                     { r.close() }
