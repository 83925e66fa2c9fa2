package land

import (
	"errors"
	"fmt"
	"strings"

	"fleetkit/lib/checkout"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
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

// OnceMore returns the Options.Rework that lets a run be sent back once more.
func OnceMore(t *task.Task) int { return merges(t) + 1 }

// sendBack has the branch merged into the run's worktree, and asks the worker to settle it.
func (l *landing) sendBack(cause error) (*task.Task, error) {
	text := fmt.Sprintf("The branch %s moved on while you worked, and has now been merged into your worktree. ", l.into)
	if c, ok := errors.AsType[*git.Conflict](cause); ok {
		text += "These files have conflict markers. Edit them so that both sides' changes work, and leave the commit to us.\n\n" +
			strings.Join(c.Files, "\n")
	} else {
		text += "The checks fail on the result. Mend that.\n\n" + checkout.Report(l.checks)
	}
	return l.store.Post(l.task.ID, task.Message{Text: text, Purpose: task.Rework, Merge: l.tip}, approved)
}
