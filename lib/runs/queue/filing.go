package queue

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// The indexes are directories under state/. Their entries sort in the order in which they are served.
const (
	readyIndex     = "queue"     // POSITION.ID waits for a worker's slot.
	finishingIndex = "finishing" // POSITION[-PROJECT].ID waits for a slot to be audited or landed in.
	alarmIndex     = "alarms"    // TIME.ID waits for a time.
	needsIndex     = "needs"     // DEPENDENCY/POSITION.ID waits for that run to change.
	redIndex       = "red"       // POSITION.ID waits for its branch to move, since the checks fail there.
	skippedIndex   = "skipped"   // An earlier release kept skipped runs here. They move to needs/.
)

// entry is what the name of a file in an index says.
type entry struct {
	order   int64
	project string // It is set only where a project's own check_jobs applies.
	id      string
}

func (e entry) in(index string) string {
	place := fmt.Sprintf("%019d", e.order)
	if e.project != "" {
		place += "-" + e.project
	}
	return filepath.Join(index, place+"."+e.id)
}

func parseEntry(name string) entry {
	place, id, _ := strings.Cut(name, ".")
	digits, project, _ := strings.Cut(place, "-")
	order, _ := strconv.ParseInt(digits, 10, 64) // A stray file names no run, and is dropped.
	return entry{order, project, id}
}

// filing is what the queue is to do about a run: apply an event, or else keep these entries.
type filing struct {
	event   lifecycle.Event
	entries []string
}

// decide is the whole policy of what a run waits for. A supervised run is in live/ already.
func decide(t *task.Task, needs Needs, now time.Time) filing {
	r := t.Run
	place := entry{order: r.Position, id: t.ID}
	behind := func(ids []string) (f filing) {
		for _, id := range ids {
			f.entries = append(f.entries, place.in(filepath.Join(needsIndex, id)))
		}
		return f
	}
	switch {
	case r.Removed, r.Supervised:
		return filing{}
	case now.Before(r.WakeAt):
		place.order = r.WakeAt.UnixNano()
		return filing{entries: []string{place.in(alarmIndex)}}

	case needs.InLine:
		return filing{}
	case r.Finishing() && len(needs.Landings) > 0:
		return behind(needs.Landings)
	case r.Finishing():
		place.project = limitedProject(t)
		return filing{entries: []string{place.in(finishingIndex)}}

	case t.AwaitsMending():
		return filing{entries: []string{place.in(redIndex)}}

	case len(needs.Unlanded) > 0:
		return behind(needs.Unlanded)
	case refusedForNeeds(t):
		return filing{event: lifecycle.Plan{Finish: *r.Finish}}

	case r.State == task.Skipped && needs.Doomed == "":
		return filing{event: lifecycle.Revive{}}
	case r.State == task.Skipped:
		return behind(t.Needs)

	case r.State == task.Blocked && r.AwaitsLandings():
		if needs.Stranded || needs.Doomed != "" {
			return behind(t.Needs)
		}
		return filing{event: lifecycle.AwaitLandings{Why: r.Reason}}

	case !r.State.Pending():
		return filing{}
	case needs.Doomed != "":
		return filing{event: lifecycle.Skip{Why: needs.Doomed}}
	case needs.Stranded:
		return filing{event: lifecycle.Escalate{Err: fault.Fail(fault.NeedsUnlanded, "%s", r.Reason)}}
	case len(needs.Awaited) > 0:
		return behind(t.Needs)
	}
	return filing{entries: []string{place.in(readyIndex)}}
}

var errChanged = errors.New("the run has changed since it was read")

// unchanged refuses an event that was decided on an earlier reading. Whoever has changed the run
// since has left word, so it is looked at again.
func unchanged(seen *task.Task) func(*task.Task) error {
	return func(t *task.Task) error {
		if t.Standing() != seen.Standing() || t.Run.Cause != seen.Run.Cause || t.Run.Supervised {
			return errChanged
		}
		return nil
	}
}

// file puts a run where it belongs, and returns it with the entries that it should have. There
// is no run when it has gone or is damaged.
func (q Queue) file(id string) (*task.Task, []string, error) {
	t, err := q.Load(id)
	if err != nil {
		return nil, nil, ignoreAbsent(err)
	}
	f := decide(t, q.Needs(t), time.Now())
	if f.event != nil {
		// The event leaves word, so the run is filed in its new state.
		_, err := q.Record(id, unchanged(t), f.event)
		if errors.Is(err, errChanged) {
			err = nil
		}
		return t, nil, ignoreAbsent(err)
	}
	for _, path := range f.entries {
		if err := disk.Touch(q.Home.State(path)); err != nil {
			return nil, nil, err
		}
	}
	return t, f.entries, nil
}

// ignoreAbsent keeps a run that has gone, or whose record is damaged, from holding the others
// up. Review finds a damaged one again once it is repaired.
func ignoreAbsent(err error) error {
	absent := []fault.Code{fault.NoSuchRun, fault.Removed, fault.BadID, fault.IDTaken, fault.CorruptRecord, fault.NewerFormat}
	if err == nil || slices.Contains(absent, fault.From(err).Code) {
		return nil
	}
	return err
}

// visit files the run that an entry names. It returns the run if the entry is still right, and
// otherwise drops the entry.
func (q Queue) visit(index, name string) (*task.Task, error) {
	id := parseEntry(name).id
	t, entries, err := q.file(id)
	if err != nil {
		return nil, err
	}
	if slices.Contains(entries, filepath.Join(index, name)) {
		return t, nil
	}
	if t == nil && q.Exists(id) {
		return nil, nil // A damaged record keeps its place.
	}

	// An earlier release kept dependents in queue/, and its supervisors look only there as they leave.
	if index == readyIndex && t != nil && t.Run.State == task.Queued && q.needsLiveRun(t) {
		return nil, nil
	}
	return nil, disk.Remove(q.Home.State(index, name))
}

func (q Queue) visitAll(index string) error {
	names, err := disk.Names(q.Home.State(index))
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := q.visit(index, name); err != nil {
			return err
		}
	}
	return nil
}

// fileWithDependents files a run that has changed, and the runs that wait for it.
func (q Queue) fileWithDependents(id string) error {
	if _, _, err := q.file(id); err != nil {
		return err
	}
	dependents := filepath.Join(needsIndex, id)
	if err := q.visitAll(dependents); err != nil {
		return err
	}
	_ = disk.Remove(q.Home.State(dependents)) // It goes only when it is empty.
	return nil
}

// fileChanges deals with every outstanding change, and with those that this leads to.
func (q Queue) fileChanges() error {
	seen := map[runs.Change]bool{}
	for {
		changes, err := q.Changes()
		changes = slices.DeleteFunc(changes, func(c runs.Change) bool { return seen[c] })
		if err != nil || len(changes) == 0 {
			return err
		}
		for _, c := range changes {
			seen[c] = true
			if err := q.Handle(c, q.fileWithDependents); err != nil {
				return err
			}
		}
	}
}

// Review files every run that is not at rest, from its record alone. It mends indexes that were
// lost or edited, and finds a record that has been repaired.
func (q Queue) Review() error {
	for t, err := range q.All() {
		if err != nil || (t.Run.Over() && t.Run.State != task.Skipped && !t.Run.AwaitsLandings() && !t.AwaitsMending()) {
			continue
		}
		if err := q.refile(t.ID); err != nil {
			return err
		}
	}
	return nil
}

func (q Queue) refile(id string) error {
	return q.locked(func() error { return q.fileWithDependents(id) })
}

// LookAgain files a run whose place in a landing queue has changed, and starts what can start.
func (q Queue) LookAgain(id string) error {
	if err := q.refile(id); err != nil {
		return err
	}
	_, _ = q.Advance() // The run is filed, and whoever waits for it hears if the queue cannot move.
	return nil
}
