package steer

import (
	"context"
	"io"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// redrawEvery is how often a dialog's screen is read while a person answers it.
const redrawEvery = 50 * time.Millisecond

// AnswerDialog lets a person answer a run's dialog from outside its terminal. It shows each new screen
// and passes their keys on, until the dialog has gone or ctx ends.
func AnswerDialog(ctx context.Context, store runs.Store, t *task.Task, keys io.Reader, show func(screen string)) error {
	keyboard, err := store.Keyboard(t.ID)
	if err != nil {
		return fault.Fail(fault.NoWindow, "%s takes no keys from here: %w; answer it in its own terminal", t.ID, err)
	}
	defer keyboard.Close()
	go func() { _, _ = io.Copy(keyboard, keys) }() // The record tells whether they have arrived.

	var shown string
	for t.Run.ShowsDialog() {
		if screen, _ := store.Screen(t.ID); screen != shown {
			shown = screen
			show(screen)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(redrawEvery):
		}
		if t, err = store.Load(t.ID); err != nil {
			return err
		}
	}
	return nil
}
