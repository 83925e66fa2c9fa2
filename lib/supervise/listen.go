package supervise

import (
	"context"

	"fleetkit/lib/harness"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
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

	// Delivery may block, since a harness that shows a dialog takes no message.
	go func() {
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

		// These are read before the record, or a request could reach the turn after the one that it was meant for.
		cut, live := s.cut.Load(), s.live.Load()
		t, err := s.store.Load(s.id)
		switch {
		case err != nil:
		case t.Run.Stop:
			stop(errStopped)
			return
		case t.Run.Relaunch.Is(task.Asked) && cut != nil:
			(*cut)(errRelaunched)
		case t.Run.Interrupt && live != nil && !live.interrupted:
			live.interrupted = true
			if live.Interrupt() != nil {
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
		if m.Raw && s.terminal != nil {
			return s.terminal.Command(m.Text, ctx.Done())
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
	if s.terminal != nil {
		open = s.terminal.Open
		s.terminal.OnStatus = s.statusRecorder(n)
	}
	return func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
		c, err := open(h, req)
		if err != nil {
			return nil, err
		}
		if err := s.recordOpened(c, n); err != nil {
			c.Close()
			for range c.Events() { // The channel closes when it has gone.
			}
			return nil, err
		}
		s.live.Store(&liveTurn{Conversation: c, given: n})
		s.store.Bell(s.id).Ring() // Messages may have come while there was no turn.
		return c, nil
	}
}

// recordOpened notes the agent's processes. A headless agent has its prompt from the start; an
// interactive one says when it has.
func (s *supervisor) recordOpened(c harness.Conversation, given int) (err error) {
	if s.terminal != nil {
		_, err = s.update(func(r *task.Run) { r.Family.Roots = c.Roots() })
		return err
	}
	opened := func(r *task.Run) {
		r.Family.Roots = c.Roots()
		r.Delivered = max(r.Delivered, given)
	}
	_, err = s.apply(opened, lifecycle.Work{})
	return err
}

// endDelivery ends live delivery, so that the count of delivered messages is final for this turn.
func (s *supervisor) endDelivery() {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	s.live.Store(nil)
}
