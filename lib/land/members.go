package land

import (
	"errors"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/land/line"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// member is an entry that may go into a batch, with its run.
type member struct {
	*line.Entry
	task *task.Task
}

// queued is a queue as its leader has read it.
type queued struct {
	members []member
	wanted  []*line.Entry // These include the ones that are away or answered.
}

// laneFile holds the record of a run on a lane as it was when it landed here. It is what this home knows
// of that task's checks, and of a landing that the lane has yet to hear of.
func laneFile(id string) string { return "lanes/" + id + ".json" }

// recordOf returns the latest that this home knows of an entry's run.
func recordOf(store runs.Store, in line.Line, e *line.Entry) (*task.Task, error) {
	if e.OnLane == nil {
		return store.Load(e.ID)
	}
	landed := new(task.Task)
	found, err := in.Load(laneFile(e.ID), landed)
	if found && landed.Run.Created.Equal(e.OnLane.Run.Created) && served(e, landed) {
		return landed, nil
	}
	return e.OnLane, err
}

// landedRun returns the record of a task that has landed, here or from a lane, or else nil.
func landedRun(store runs.Store, in line.Line, id string) *task.Task {
	t, err := store.Load(id)
	if fault.Is(err, fault.NoSuchRun) {
		t = new(task.Task)
		_, err = in.Load(laneFile(id), t)
	}
	if err != nil || t.Landed == nil {
		return nil
	}
	return t
}

func inBranch(store runs.Store, in line.Line, id string) bool {
	t := landedRun(store, in, id)
	return t != nil && t.InBranch()
}

// served reports whether a record shows what an entry asks for as done.
func served(e *line.Entry, t *task.Task) bool {
	return t.Landed != nil && t.Landed.Work == e.Work && (!e.Revert || t.Landed.Reverted != nil)
}

// errChanged means that the queue is to be read again, since it is not as it was.
var errChanged = errors.New("the queue has changed")

// stillValid says why an entry's work may no longer land, if that is so.
func stillValid(e *line.Entry, t *task.Task) error {
	if e.Revert && (t.Landed == nil || t.Landed.Work != e.Work) {
		return fault.TryLater(fault.Busy, "has landed again while it was being reverted; look, and run this again")
	}
	if err := t.RejectionError(); err != nil && !e.Revert {
		return err
	}
	if !e.Revert && (t.Run.Commit != e.Work || approved(t) != nil) {
		return fault.Fail(fault.NotApproved, "changed while it was being landed; run audit-run %s", t.ID)
	}
	return nil
}

// gather reads the queue, and deals with the entries that need no batch. With only, no other is a member.
func (l *leader) gather(only string) (q queued, servedAny bool, err error) {
	entries, err := l.line.Entries()
	if err != nil {
		return q, false, err
	}
	for _, e := range entries {
		if !l.line.Wanted(e) {
			if err := l.dropUnwanted(e, entries); err != nil {
				return q, false, err
			}
			continue
		}
		q.wanted = append(q.wanted, e)
	}
	for _, e := range q.wanted {
		if e.Away || e.Answer != nil || (only != "" && e.ID != only) {
			continue
		}
		t, refusal := recordOf(l.Queue.Store, l.line, e)
		if refusal == nil && served(e, t) {
			err = errors.Join(err, l.line.Drop(e))
			servedAny = true
			continue
		}
		if refusal == nil {
			refusal = errors.Join(stillValid(e, t), l.checkNeeds(e, q.wanted))
		}
		if refusal != nil {
			err = errors.Join(err, l.refuse(e, refusal))
			servedAny = true
			continue
		}
		q.members = append(q.members, member{e, t})
	}

	// Those that wait for a rework are looked at often, and that should take no lock of the repository.
	first := slices.IndexFunc(q.members, q.mayGoOn)
	if first < 0 {
		return queued{}, servedAny, err
	}

	// A batch goes either to the upstream or to the branch here.
	push := q.members[first].Terms.Push
	q.members = slices.DeleteFunc(q.members, func(m member) bool { return m.Terms.Push != push })
	return q, servedAny, err
}

// dropUnwanted keeps only an entry of a killed command that control resume could still take up.
func (l *leader) dropUnwanted(e *line.Entry, all []*line.Entry) error {
	if e.Owner == line.Plan {
		if err := l.line.Drop(e); err != nil {
			return err
		}
		return l.Queue.LookAgain(e.ID)
	}
	askedAgain := slices.ContainsFunc(all, func(other *line.Entry) bool { return other.ID == e.ID && other.Joined.After(e.Joined) })
	if !askedAgain && stillToLand(l.Queue.Store, e) != nil {
		return nil
	}
	return dropOrphan(l.Queue.Store, l.line, e)
}

// checkNeeds strikes out the dependencies that have landed, and refuses an entry for one that is not on its way.
func (l *leader) checkNeeds(e *line.Entry, wanted []*line.Entry) error {
	e.Needs = slices.DeleteFunc(e.Needs, func(id string) bool { return inBranch(l.Queue.Store, l.line, id) })
	for _, id := range e.Needs {
		if !slices.ContainsFunc(wanted, func(other *line.Entry) bool { return other.ID == id }) {
			return errNeedUnlanded(id)
		}
	}
	return nil
}

// mayGoOn is false for a member that is known to wait for an entry which is still there.
func (q queued) mayGoOn(m member) bool {
	return !slices.ContainsFunc(q.wanted, func(e *line.Entry) bool { return e.ID == m.Behind })
}

// obstacle returns the task that has to go before a member, if there is one that is not in the stack: a
// dependency, or one that has claimed a file which the member changes. So conflicts in a file are reworked
// one at a time, each on the result of the last.
func (q queued) obstacle(m member, s *stack) (string, error) {
	stacked := s.ids()
	for _, id := range m.Needs {
		if !slices.Contains(stacked, id) {
			return id, nil
		}
	}
	for _, other := range q.wanted {
		atItsWorker := other.Away || other.Answer != nil
		if other.ID == m.ID || len(other.Claims) == 0 || !atItsWorker || m.Revert {
			continue
		}
		shared, err := s.touches(m.task.Run.BaseCommit, m.Work, other.Claims)
		if err != nil || len(shared) > 0 {
			return other.ID, err
		}
	}
	return "", nil
}
