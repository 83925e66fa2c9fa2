// Package escalation keeps the tasks whose routing needs a person, until one approves or dismisses them.
//
// Such a task has no run, so it is kept apart from the runs, and nothing that lists or selects those
// meets it. One whose id has got a run since, here or on a lane, no longer counts. The tasks that need it
// are kept with it, and share its fate.
package escalation

import (
	"errors"
	"os"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/task"
)

// Escalation is a task as it was submitted, with the route that needs a person.
type Escalation struct {
	Submission

	// Dependents are stored with it, in the order of their ids. Only All reads them.
	Dependents []*Submission

	home *home.Home // that has stored it
}

// Is reports whether a task has been refused a run because its route needs a person.
func Is(t *task.Task) bool {
	if t.Error == nil || t.Run != nil || t.Route == nil {
		return false
	}
	return t.Error.Code == fault.Escalate || t.Error.Code == fault.Ambiguous
}

// Keep stores an escalated task that has reached spawn, in place of any earlier one of its id. It reports
// false for one that has a run.
func Keep(h *home.Home, t *task.Task, flags []string) (bool, error) {
	if !storable(h, t.ID) {
		return false, nil
	}
	s, err := newSubmission(t, flags)
	if err != nil {
		return false, err
	}

	// Those that waited for an earlier task of this id, which is gone, were not submitted with this one.
	if earlier, _ := Find(h, t.ID); earlier == nil {
		if _, err := dropDependents(h, t.ID); err != nil {
			return false, err
		}
	}
	if err := escalated.write(h, s); err != nil {
		return false, err
	}
	return true, dependents.remove(h, t.ID)
}

// KeepRouted is Keep for a task that has only been routed. A look at its route must not change how it
// starts, so it keeps the flags that spawn has given it in this directory.
func KeepRouted(h *home.Home, t *task.Task) (bool, error) {
	var flags []string
	earlier, _ := Find(h, t.ID) // One that is damaged is replaced.
	if dir, _ := os.Getwd(); earlier != nil && earlier.Dir == dir {
		flags = earlier.Flags
	}
	return Keep(h, t, flags)
}

// Find returns the escalated task of an id, or nil.
func Find(h *home.Home, id string) (*Escalation, error) {
	s, err := escalated.read(h, id)
	if s == nil {
		return nil, err
	}
	return &Escalation{Submission: *s, home: h}, nil
}

// All returns those that can be read, in the order of their ids, and what is wrong with the others.
func All(h *home.Home) (all []*Escalation, _ error) {
	stored, err := escalated.all(h)
	waiting, damage := dependents.all(h)
	byAwaited := map[string][]*Submission{}
	for _, s := range waiting {
		byAwaited[s.Awaits] = append(byAwaited[s.Awaits], s)
	}
	for _, s := range stored {
		all = append(all, &Escalation{Submission: *s, Dependents: byAwaited[s.Task.ID], home: h})
	}
	return all, errors.Join(err, damage)
}

// Drop forgets what is stored of an id that has got a run.
func Drop(h *home.Home, id string) error {
	return errors.Join(escalated.remove(h, id), dependents.remove(h, id))
}

// Dismiss forgets an escalated task for a person, which goes into the ledger. It returns the ids of
// the tasks that needed it, which are forgotten too.
func Dismiss(h *home.Home, id, reason string) ([]string, error) {
	dropped, err := dropDependents(h, id)
	if err != nil {
		return nil, err
	}
	if err := escalated.remove(h, id); err != nil {
		return dropped, err
	}
	return dropped, ledger.Append(h, ledger.Entry{Kind: ledger.Rejection, Task: id, By: ledger.Person, Message: reason})
}

// Next is to an escalated task what run.next is to a run.
func (e *Escalation) Next() *task.Next {
	return task.Needing(task.NeedEscalated, e.Task.Route.Reason, e.home.Command("control approve "+e.Task.ID))
}
