package steer

import (
	"errors"
	"fmt"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/ledger"
	"fleetkit/lib/prompt"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Objection is what control reject is given.
type Objection struct {
	Reason string
	By     task.Caller
	Rework bool // The reason goes to the worker.
}

// Check refuses an objection that says nothing.
func (o Objection) Check() error {
	if strings.TrimSpace(o.Reason) == "" {
		return fault.Refuse(fault.Usage, "--reason is empty; say why the work is rejected")
	}
	return nil
}

var errWorkMoved = errors.New("the work has changed since it was read")

// Reject voids any approval of a run's present work, and keeps that work from being audited or landed.
// It waits for no step that is under way: an audit reads the record again before it stores its
// verdict, and so does a landing before it moves the branch.
func Reject(q queue.Queue, id string, o Objection) (*task.Task, error) {
	// What a person has edited by hand is part of what they reject.
	seen, err := q.TakeEdits(id)
	if err != nil {
		return seen, err
	}
	rejection := seen.NewRejection(strings.TrimSpace(o.Reason), o.By)
	rejection.Rework = o.Rework
	events := []lifecycle.Event{lifecycle.Reject{Rejection: rejection}}
	if o.Rework {
		message := task.Message{Text: prompt.Render("rejected", rejection), Purpose: task.Rework}
		events = append(events, lifecycle.Post{Message: message})
	}
	stillThere := func(t *task.Task) error {
		if t.Subject() != seen.Subject() {
			return errWorkMoved
		}
		return rejectable(t)
	}
	t, err := q.ApplyAfter(id, stillThere, events...)
	if errors.Is(err, errWorkMoved) {
		return Reject(q, id, o)
	}
	if !queue.Stored(err) {
		return t, err
	}
	entry := ledger.Entry{Kind: ledger.Rejection, Task: id, Commit: rejection.Commit, By: ledger.Overruler(o.By), Message: rejection.Reason}
	return t, errors.Join(err, ledger.Append(q.Home, entry))
}

func rejectable(t *task.Task) error {
	switch state := t.Run.State; {
	case t.IsReverted():
		return fault.Refuse(fault.Landed, "has landed and been reverted, so nothing of it is left to reject")
	case t.IsLanded():
		return fault.Refuse(fault.Landed, "has landed, so it is too late to reject it; control revert %s undoes it", t.ID)
	case state == task.Finished, state == task.Idle:
		return nil
	case state.Ended():
		return fmt.Errorf("has no finished work to reject, since it %w", t.Err())
	default:
		return fault.TryLater(fault.Unfinished, "is still %s, so it has no finished work to reject; control stop %s ends it", state, t.ID)
	}
}
