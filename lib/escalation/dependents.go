package escalation

import (
	"errors"
	"fmt"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/task"
)

// Awaited is why a task has been refused a run: it needs this escalated task, directly or through others.
type Awaited string

func (id Awaited) Error() string {
	return fmt.Sprintf("it needs %s, which is escalated, so control approve %[1]s comes first", string(id))
}

// AwaitedBy returns the escalated task that keeps an id from having a run, which may be that id itself, or "".
func AwaitedBy(h *home.Home, id string) Awaited {
	if s, _ := dependents.read(h, id); s != nil {
		id = s.Awaits
	}
	if e, _ := Find(h, id); e == nil {
		return ""
	}
	return Awaited(id)
}

// RefuseDependent returns the refusal of a task that needs an escalated one, or one that is stored with that.
func RefuseDependent(h *home.Home, t *task.Task) error {
	for _, id := range t.Needs {
		if awaited := AwaitedBy(h, id); awaited != "" {
			return fault.Refuse(fault.UnknownNeed, "%w", awaited)
		}
	}
	return nil
}

// KeepDependent stores a task that is to start when another is approved. It reports false for one that has a run, or
// that is escalated itself and so stored already.
func KeepDependent(h *home.Home, t *task.Task, flags []string, awaited Awaited) (bool, error) {
	if e, _ := Find(h, t.ID); e != nil || !storable(h, t.ID) {
		return false, nil
	}
	s, err := newSubmission(t, flags)
	if err != nil {
		return false, err
	}
	s.Awaits = string(awaited)
	err = dependents.write(h, s)
	return err == nil, err
}

// dependentsOf returns the tasks that wait for an id, in the order in which they were submitted.
func dependentsOf(h *home.Home, id string) ([]*Submission, error) {
	all, err := dependents.all(h)
	all = slices.DeleteFunc(all, func(s *Submission) bool { return s.Awaits != id })
	slices.SortStableFunc(all, func(a, b *Submission) int { return a.At.Compare(b.At) })
	return all, err
}

// HeldUp returns the ids of the tasks that start when an escalated one is approved.
func HeldUp(h *home.Home, id string) (ids []string) {
	waiting, _ := dependentsOf(h, id) // Approve reports one that is damaged.
	for _, s := range waiting {
		ids = append(ids, s.Task.ID)
	}
	slices.Sort(ids)
	return ids
}

func dropDependents(h *home.Home, id string) (ids []string, err error) {
	ids = HeldUp(h, id)
	for _, dependent := range ids {
		err = errors.Join(err, dependents.remove(h, dependent))
	}
	return ids, err
}
