package steer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// steerLimit is how long a live agent is given to take a message or an interrupt.
const steerLimit = 2 * time.Minute

// Interrupt ends a run's turn, and returns once it has. A run that is in none stays as it is.
func Interrupt(ctx context.Context, q queue.Queue, id string) (*task.Task, error) {
	showsNoDialog := func(t *task.Task) error {
		if t.Run.ShowsDialog() {
			return fmt.Errorf("%w\nonly a person answers a dialog: see control attach %s", t.Err(), id)
		}
		return nil
	}
	t, err := q.ApplyAfter(id, showsNoDialog, lifecycle.Interrupt{})
	if errors.Is(err, lifecycle.ErrRefused) {
		return t, nil
	} else if !queue.Stored(err) {
		return t, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, steerLimit, fault.TryLater(fault.Timeout,
		"has not ended its turn after %s; control stop %s ends its agent", steerLimit, id))
	defer cancel()
	return q.Await(ctx, id, func(t *task.Task) bool { return !t.Run.Interrupt })
}

// Send stores a message, and reports whether the agent has it by the time of returning. It waits
// for an interactive harness that is not ready. A message that is not delivered stays queued.
func Send(ctx context.Context, q queue.Queue, id string, m task.Message) (*task.Task, task.Receipt, error) {
	t, number, err := post(q, id, m)
	if err != nil {
		return t, task.Receipt{}, err
	}
	sent := task.Receipt{Number: number, State: task.MessageQueued}

	// A headless agent takes the message at once, or only at its next turn.
	headless := t.Run.Mode == task.Headless
	limit := steerLimit
	if headless {
		limit = time.Second
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	t, err = q.Await(limited, id, func(t *task.Task) bool {
		return t.Run.Delivered >= number || !t.Run.Supervised || t.Run.State == task.Blocked
	})
	late := errors.Is(err, context.DeadlineExceeded)
	switch {
	case err != nil && !late:
		return t, sent, err
	case t.Run.Delivered >= number:
		sent.State = task.MessageDelivered
	case late && !headless:
		return t, sent, fault.TryLater(fault.Queued, "has not taken the message after %s; it stays queued, so do not send it again", limit)
	case t.Err() != nil:
		return t, sent, fmt.Errorf("has the message queued, but %w", t.Err())
	}
	return t, sent, nil
}

var errRepeated = errors.New("the message is stored already")

// post stores a message once, however often a broken connection repeats it, and returns its number.
func post(q queue.Queue, id string, m task.Message) (t *task.Task, number int, err error) {
	isNew := func(t *task.Task) error {
		repeated := slices.IndexFunc(t.Run.Messages, func(old task.Message) bool { return m.Key != "" && old.Key == m.Key })
		if repeated >= 0 {
			number = repeated + 1
			return errRepeated
		}
		if m.Raw && t.Run.Mode == task.Headless {
			return fault.Refuse(fault.Usage, "%s is headless, so it has no interface to take a command; leave out --raw", id)
		}
		number = len(t.Run.Messages) + 1
		return nil
	}
	t, err = q.ApplyAfter(id, isNew, lifecycle.Post{Message: m})
	if errors.Is(err, errRepeated) {
		_, err = q.Advance() // The first try may not have got this far.
	}
	if stalled, ok := errors.AsType[queue.Stalled](err); ok {
		err = fmt.Errorf("the message is stored, so do not send it again, but the queue cannot move: %w; then run control resume", stalled.Err)
	}
	return t, number, err
}
