package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// steerLimit is how long a live agent is given to take a message or an interrupt.
const steerLimit = 2 * time.Minute

// Interrupt ends a run's turn, and returns once it has. A run that is in none stays as it is.
func (s Store) Interrupt(ctx context.Context, id string) (*task.Task, error) {
	t, err := s.Change(id, func(t *task.Task) error {
		r := t.Run
		if r.Interrupt = r.Supervised && !r.Resting() && !r.State.Ended(); r.Interrupt && r.State == task.Blocked {
			return fmt.Errorf("%w\nonly a person answers a dialog: see control attach %s", t.Err(), id)
		}
		return nil
	})
	if err != nil || !t.Run.Interrupt {
		return t, err
	}
	s.Ring(id)
	ctx, cancel := context.WithTimeoutCause(ctx, steerLimit, fault.TryLater(fault.Timeout, "has not ended its turn after %s; control stop %s ends its agent", steerLimit, id))
	defer cancel()
	return s.Await(ctx, id, func(t *task.Task) bool { return !t.Run.Supervised || !t.Run.Interrupt })
}

// Send stores a message, and reports whether the agent has it by the time of returning. It waits
// for an interactive harness that is not ready. A message that is not delivered stays queued.
func (s Store) Send(ctx context.Context, id string, m task.Message) (t *task.Task, sent task.Receipt, err error) {
	stored := errors.New("the message is stored already")
	t, err = s.Post(id, m, func(t *task.Task) error {
		if i := slices.IndexFunc(t.Run.Messages, func(old task.Message) bool { return m.Key != "" && old.Key == m.Key }); i >= 0 {
			sent.Number = i + 1
			return stored
		}
		if sent.Number = len(t.Run.Messages) + 1; m.Raw && t.Run.Mode == task.Headless {
			return fault.Refuse(fault.Usage, "%s is headless, so it has no interface to take a command; leave out --raw", id)
		}
		return nil
	})
	if errors.Is(err, stored) {
		_, err = s.Advance() // the first try may not have got this far
	}
	if err != nil {
		return t, sent, err
	}
	sent.State = task.MessageQueued
	headless, limit := t.Run.Mode == task.Headless, steerLimit
	if headless { // it takes the message at once, or only at its next turn
		limit = time.Second
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	t, err = s.Await(limited, id, func(t *task.Task) bool {
		return t.Run.Delivered >= sent.Number || !t.Run.Supervised || t.Run.State == task.Blocked
	})
	switch late := errors.Is(err, context.DeadlineExceeded); {
	case err != nil && !late:
	case t.Run.Delivered >= sent.Number:
		sent.State, err = task.MessageDelivered, nil
	case late && !headless:
		err = fault.TryLater(fault.Queued, "has not taken the message after %s; it stays queued, so do not send it again", limit)
	case t.Err() != nil:
		err = fmt.Errorf("has the message queued, but %w", t.Err())
	default:
		err = nil
	}
	return t, sent, err
}
