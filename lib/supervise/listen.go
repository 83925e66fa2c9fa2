package supervise

import (
	"context"

	"fleetkit/lib/harness"
	"fleetkit/lib/task"
)

// listen acts on what people ask while the run is live.
func (s *supervisor) listen(ctx context.Context, bell <-chan struct{}, stop context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-bell:
		}
		if t, err := s.store.Load(s.id); err == nil && t.Run.Stop {
			stop(errStopped)
			return
		}
		s.deliver()
	}
}

// deliver gives new messages to the turn in progress. Those that it cannot take wait for the next.
func (s *supervisor) deliver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live == nil {
		return
	}
	t, err := s.store.Load(s.id)
	for err == nil && t.Run.Delivered < len(t.Run.Messages) {
		if m := t.Run.Messages[t.Run.Delivered]; m.Merge != "" || s.live.Send(m.Text) != nil {
			return
		}
		t, err = s.update(func(r *task.Run) { r.Delivered++ })
	}
}

// opener returns the way to start the harness on a prompt that holds the first n messages.
func (s *supervisor) opener(n int) func(*harness.Harness, harness.Request) (harness.Conversation, error) {
	return func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
		c, err := h.Open(req)
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		_, err = s.update(func(r *task.Run) {
			r.Enter(task.Working, "")
			r.Family.Roots, r.Delivered = c.Roots(), max(r.Delivered, n)
		})
		if err != nil {
			c.Close()
			for range c.Events() { // wait for it to go
			}
			return nil, err
		}
		s.live = c
		s.store.Ring(s.id) // for messages that came while there was no turn
		return c, nil
	}
}

// hangUp ends live delivery, so that the count of delivered messages is final for this turn.
func (s *supervisor) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live = nil
}
