package land

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/checkout"
	"fleetkit/lib/land/line"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// freeRaces is how many conflicts with the branch a run may be sent back for beyond its Options.Rework.
// Its work was approved, and another change only got there first.
const freeRaces = 3

// merges counts how often a run has been sent back by a landing, less the races that it may lose.
func merges(t *task.Task) int {
	counted, _ := sentBack(t)
	return counted
}

func sentBack(t *task.Task) (counted, free int) {
	for _, m := range t.Run.Messages {
		switch {
		case m.Merge == "":
		case m.LostRace && free < freeRaces:
			free++
		default:
			counted++
		}
	}
	return counted, free
}

func mayRework(t *task.Task, o Options, lostRace bool) bool {
	counted, free := sentBack(t)
	isFree := lostRace && free < freeRaces
	return counted < o.Rework || (isFree && o.Rework > 0)
}

// countLastRework makes a rework that has settled nothing count, though a lost race had caused it.
func countLastRework(t *task.Task) error {
	for i, m := range slices.Backward(t.Run.Messages) {
		if m.Merge != "" {
			t.Run.Messages[i].LostRace = false
			break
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

const checksFail = "The checks fail on the result."

// rework has the branch merged into the run's worktree, and asks the worker to settle it.
func rework(t *task.Task, branch string, answer *line.Answer) task.Message {
	text := fmt.Sprintf("The branch %s moved on while you worked, and has now been merged into your worktree. ", branch)
	if answer.Tip == t.Run.BaseCommit {
		text = fmt.Sprintf("Your work was approved, but cannot land in %s yet. ", branch)
	}
	if len(answer.Conflicts) > 0 {
		text += "These files have conflict markers. Edit them so that both sides' changes work, and leave the commit to us.\n\n" +
			strings.Join(answer.Conflicts, "\n")
	} else {
		text += checksFail + " They include those of other tasks that have landed. Mend that.\n\n" + checkout.Report(answer.Checks)
	}
	for _, c := range answer.Checks {
		if c.Run == "commit-msg hook" {
			text += "\n\nThat hook judges your commit message, so answer with a new one after \"Commit message:\"."
		}
	}
	return task.Message{Text: text, Purpose: task.Rework, Merge: answer.Tip, LostRace: answer.LostRace}
}

// WhySentBack says, of a run that a landing has just given back to its worker, what was wrong.
func WhySentBack(t *task.Task) string {
	messages := t.Run.Messages
	if len(messages) > 0 && strings.Contains(messages[len(messages)-1].Text, checksFail) {
		return "merges, but a check fails on the result"
	}
	return "does not merge"
}
