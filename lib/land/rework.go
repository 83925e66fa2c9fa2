package land

import (
	"errors"
	"fmt"
	"strings"

	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// merges counts how often a run has been sent back for not merging.
func merges(t *task.Task) (n int) {
	for _, m := range t.Run.Messages {
		if m.Merge != "" {
			n++
		}
	}
	return n
}

// settled refuses work that came back with conflict markers, which no check need notice.
func (l *landing) settled() error {
	for _, m := range l.task.Run.Messages {
		if m.Merge == "" {
			continue
		}
		err := l.repo.Unsettled(l.task.Run.Commit, m.Merge)
		if _, ok := errors.AsType[*git.Conflict](err); ok {
			return fault.Fail(fault.Conflict, "the worker left the markers of a %w; control land --rework gives it back again", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// OnceMore returns the Options.Rework that lets a run be sent back once more.
func OnceMore(t *task.Task) int { return merges(t) + 1 }

// SendBack gives a message to the worker of a run that is still approved.
func SendBack(q queue.Queue, id string, m task.Message) (*task.Task, error) {
	t, err := q.ApplyAfter(id, approved, lifecycle.Post{Message: m})
	if queue.Stored(err) {
		return t, nil // Whoever waits for the worker hears if the queue cannot move.
	}
	return t, err
}

// rework has the branch merged into the run's worktree, and asks the worker to settle it.
func (l *landing) rework(cause error) task.Message {
	text := fmt.Sprintf("The branch %s moved on while you worked, and has now been merged into your worktree. ", l.into)
	if c, ok := errors.AsType[*git.Conflict](cause); ok {
		text += "These files have conflict markers. Edit them so that both sides' changes work, and leave the commit to us.\n\n" +
			strings.Join(c.Files, "\n")
	} else {
		text += "The checks fail on the result. Mend that.\n\n" + checkout.Report(l.checks)
	}
	return task.Message{Text: text, Purpose: task.Rework, Merge: l.tip}
}
