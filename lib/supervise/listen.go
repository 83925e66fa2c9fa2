package supervise

import (
	"context"

	"fleetkit/lib/harness"
	"fleetkit/lib/task"
)

// liveTurn is the worker's turn in progress.
type liveTurn struct {
	harness.Conversation
	given       int // how many messages its prompt holds
	interrupted bool
}

// listen acts on what people ask while the run is live.
func (s *supervisor) listen(ctx context.Context, bell <-chan struct{}, stop context.CancelCauseFunc) {
	mail := make(chan struct{}, 1)
	defer close(mail)
	go func() { // by itself, since a harness that shows a dialog takes no message
		for range mail {
			s.deliver(ctx)
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case <-bell:
		}
		cut, live := s.cut.Load(), s.live.Load() // before the record, or they might be a successor's
		t, err := s.store.Load(s.id)
		switch {
		case err != nil:
		case t.Run.Stop:
			stop(errStopped)
			return
		case t.Run.Relaunch.Is(task.Asked) && cut != nil:
			(*cut)(errRelaunched)
		case t.Run.Interrupt && live != nil && !live.interrupted:
			if live.interrupted = true; live.Interrupt() != nil {
				live.Close()
			}
		}
		nudge(mail)
		nudge(s.rung)
	}
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// deliver gives new messages to the turn in progress. Those that it cannot take wait for the next.
func (s *supervisor) deliver(ctx context.Context) {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	live := s.live.Load()
	if live == nil {
		return
	}
	send := func(m task.Message) error {
		if m.Raw && s.desk != nil {
			return s.desk.Command(m.Text, ctx.Done())
		}
		return live.Send(m.Text)
	}
	t, err := s.store.Load(s.id)
	for err == nil && live.given <= t.Run.Delivered && t.Run.Delivered < len(t.Run.Messages) && !t.Run.Interrupt {
		if m := t.Run.Messages[t.Run.Delivered]; m.Merge != "" || send(m) != nil {
			return
		}
		t, err = s.update(func(r *task.Run) { r.Delivered++ })
	}
}

// opener returns the way to start the harness on a prompt that holds the first n messages.
func (s *supervisor) opener(n int) func(*harness.Harness, harness.Request) (harness.Conversation, error) {
	open := (*harness.Harness).Open
	if s.desk != nil {
		open, s.desk.OnStatus = s.desk.Open, s.teller(n)
	}
	return func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
		c, err := open(h, req)
		if err != nil {
			return nil, err
		}
		_, err = s.update(func(r *task.Run) {
			if r.Family.Roots = c.Roots(); s.desk == nil { // or else the desk tells when the prompt is in
				r.Enter(task.Working, "")
				r.Delivered = max(r.Delivered, n)
			}
		})
		if err != nil {
			c.Close()
			for range c.Events() { // wait for it to go
			}
			return nil, err
		}
		s.live.Store(&liveTurn{Conversation: c, given: n})
		s.store.Ring(s.id) // for messages that came while there was no turn
		return c, nil
	}
}

// hangUp ends live delivery, so that the count of delivered messages is final for this turn.
func (s *supervisor) hangUp() {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	s.live.Store(nil)
}
