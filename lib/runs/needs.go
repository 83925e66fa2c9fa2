package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// Standing is what a run's dependencies allow. With neither field set, it may start.
type Standing struct {
	Awaited []*task.Task // those that may yet be done
	Doomed  string       // why one of them will not be
}

// Needs says how the dependencies of a run stand. Once it has begun they hold it back no more.
func (s Store) Needs(t *task.Task) (standing Standing) {
	if t.Run.Prepared {
		return standing
	}
	for _, id := range t.Needs {
		need, err := s.Load(id)
		if fault.Is(err, fault.NoSuchRun) {
			return Standing{Doomed: fmt.Sprintf("it needs %s, which was removed", id)}
		} else if err != nil {
			return Standing{Doomed: fmt.Sprintf("it needs %s: %v", id, err)}
		}
		switch done, failure := outcomeOf(need); {
		case failure != "":
			return Standing{Doomed: fmt.Sprintf("it needs %s, which %s", id, failure)}
		case !done:
			standing.Awaited = append(standing.Awaited, need)
		}
	}
	return standing
}

// outcomeOf says whether a dependency is done, or why it never will be. A disapproval that is
// sent back for rework is stored together with the requeueing, so one on a finished run is final.
func outcomeOf(need *task.Task) (done bool, failure string) {
	switch state, verdict := need.Run.State, need.Verdict(); {
	case need.IsLanded():
		return true, ""
	case state == task.Failed:
		return false, "failed"
	case state.Ended() && state != task.Finished:
		return false, "was " + string(state)
	case state != task.Finished && state != task.Idle:
		return false, ""
	case verdict == task.Disapproved:
		return false, "was disapproved"
	case verdict == task.Impossible:
		return false, "was judged impossible"
	default:
		return verdict == task.Approved || len(need.Contract()) == 0, ""
	}
}

// skip moves a run from the queue to skipped/, where revive keeps an eye on it.
func (s Store) skip(t *task.Task, why string) error {
	return s.move(t, "queue", "skipped", func(r *task.Run) { r.Enter(task.Skipped, why) })
}

// revive requeues the skipped runs whose dependencies have been started again.
func (s Store) revive() error {
	entries, err := names(s.Home.State("skipped"))
	revived := false
	for _, name := range entries {
		switch t, readErr := s.read(entryID(name)); {
		case fault.Is(readErr, fault.NoSuchRun), readErr == nil && t.Run.State != task.Skipped:
			err = cmp.Or(err, disk.Remove(s.Home.State("skipped", name)))
		case readErr == nil && s.Needs(t).Doomed == "":
			err, revived = cmp.Or(err, s.move(t, "skipped", "queue", (*task.Run).Requeue)), true
		}
	}
	if err == nil && revived { // those may be needed in turn
		return s.revive()
	}
	return err
}

// move changes a run's record and takes its entry from one index to another.
func (s Store) move(t *task.Task, from, to string, change func(*task.Run)) error {
	if err := s.index(to, entry(t)); err != nil {
		return err
	}
	_, err := s.Update(t.ID, func(t *task.Task) error {
		change(t.Run)
		return nil
	})
	if err != nil {
		return err
	}
	return disk.Remove(s.Home.State(from, entry(t)))
}

// Standstill says what a person or another command must do before any of these runs can
// move, or returns "" when they are moving by themselves.
func (s Store) Standstill(left map[string]*task.Task, o Outlook) string {
	for _, t := range left {
		if t.Run.State != task.Queued || o.Paused == "" && len(t.Needs) == 0 {
			return ""
		}
	}
	if o.Paused != "" {
		return "the queue is paused: " + o.Paused
	}
	var audits, blocked []string
	for _, t := range left {
		awaited := s.Needs(t).Awaited
		if len(awaited) == 0 {
			return ""
		}
		for _, need := range awaited {
			switch {
			case left[need.ID] != nil:
			case !need.Run.Settled():
				return ""
			case need.Run.State == task.Blocked:
				blocked = append(blocked, need.ID)
			default:
				audits = append(audits, need.ID)
			}
		}
	}
	list := func(ids []string) string { return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), " ") }
	switch {
	case len(audits) > 0:
		return fmt.Sprintf("all that is left waits on an audit of %s; unless one is under way, run audit-run %[1]s", list(audits))
	case len(blocked) > 0:
		return fmt.Sprintf("all that is left waits on %s, which a person must unblock; see control status", list(blocked))
	}
	return ""
}
