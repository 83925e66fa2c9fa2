// Package lifecycle owns every move of a run, from its submission to its landing.
//
// An event is applied by the first row of the table that names it, the run's standing and a
// condition that holds. With no such row it is refused, and the run is left as it was. Nothing
// else changes a run's state, its supervision or its stored plan. Nothing here touches the
// disk: queue.Queue.Apply does that.
package lifecycle

import (
	"errors"
	"reflect"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// transition is one row of the table.
type transition struct {
	on   Event
	from standings
	when condition
	to   task.State
}

// same leaves the state as it is. The standing of a finished run may still change.
const same task.State = ""

var table = []transition{
	// The queue.
	{Submit{}, unsubmitted, always, task.Queued},
	{Start{}, pending, unsupervised, task.Starting},
	{Start{}, done, planAwaitsSupervisor, same},
	{Skip{}, pending, always, task.Skipped},
	{Revive{}, only(task.Skipped), always, task.Queued},
	{Wake{}, anyStanding, hasAlarm, same},
	{Lose{}, unended, stopAsked, task.Stopped},
	{Lose{}, live, supervised, task.Lost},
	{Lose{}, anyStanding, supervised, same},

	// The supervisor, while its agent is there.
	{Work{}, live, supervised, task.Working},
	{Replace{}, live, relaunchAsked, task.Starting},
	{Block{}, live, supervised, task.Blocked},
	{EndTurn{}, live, interruptedInTerminal, task.Idle},
	{EndTurn{}, live, supervised, same},
	{Rest{}, live, hasMoreToDo, same},
	{Rest{}, live, hasQuestion, task.Blocked},
	{Rest{}, live, supervised, task.Idle},

	// The supervisor, as it goes. A stop that comes at the last moment still wins.
	{Finish{}, live, stopAsked, task.Stopped},
	{Finish{}, live, hasMoreToDo, task.Queued},
	{Finish{}, live, hasQuestion, task.Blocked},
	{Finish{}, live, supervised, task.Finished},
	{Fail{}, live, stopAsked, task.Stopped},
	{Fail{}, live, supervised, task.Failed},
	{Cool{}, live, stopAsked, task.Stopped},
	{Cool{}, live, supervised, task.Waiting},
	{Escalate{}, live, stopAsked, task.Stopped},
	{Escalate{}, live, supervised, task.Blocked},
	{Escalate{}, only(task.Queued), awaitsLandings, task.Blocked},
	{AwaitLandings{}, live, stopAsked, task.Stopped},
	{AwaitLandings{}, live, unprepared, task.Queued},

	// The pipeline.
	{BeginStep{}, judgeable, always, same},
	{EndStep{}, anyStanding, always, same},
	{Judge{}, judgeable, always, same},
	{Climb{}, done, always, task.Queued},
	{Climb{}, live, supervised, task.Working},
	{Land{}, anyStanding, always, same},
	{Defer{}, pending, planStopAsked, task.Stopped},
	{Defer{}, anyStanding, supervisesPlan, same},
	{Leave{}, pending, planStopAsked, task.Stopped},
	{Leave{}, anyStanding, supervisesPlan, same},

	// People, and the audits and landings that send work back.
	{Post{}, ended, always, task.Queued},
	{Post{}, only(task.Blocked), unsupervised, task.Queued},
	{Post{}, live, resting, task.Working},
	{Post{}, anyStanding, always, same},
	{Interrupt{}, only(task.Starting, task.Working), always, same},
	{Stop{}, pending, always, task.Stopped},
	{Stop{}, only(task.Blocked, task.Lost), unsupervised, task.Stopped},
	{Stop{}, anyStanding, always, same},
	{Retry{}, only(task.Failed, task.Stopped, task.Lost), always, task.Queued},
	{Retry{}, only(task.Blocked), unprepared, task.Queued},
	{Retry{}, only(task.Queued), awaitsTerminal, task.Queued},
	{Relaunch{}, anyStanding, supervised, same},
	{Relaunch{}, anyStanding, hasNothingToAsk, same},
	{Relaunch{}, anyStanding, always, task.Queued},
	{Plan{}, only(task.Idle), planIsNew, task.Working},
	{Plan{}, anyStanding, always, same},
	{Promote{}, pending, always, same},
	{Overrule{}, judgeable, always, same},
	{Reject{}, judgeable, always, same},
	{Revise{}, anyStanding, always, same},
	{Remove{}, anyStanding, over, same},
}

// ErrRefused is inside the error for an event that no row allows.
var ErrRefused = errors.New("see control status")

// Apply moves a run by one event.
func Apply(t *task.Task, e Event) error {
	row := find(t, e)
	if row == nil {
		return fault.TryLater(fault.Busy, "is %s, where %q does not apply; %w", t.Standing(), name(e), ErrRefused)
	}
	if row.to != same {
		enter(t.Run, row.to)
	}
	e.record(t)
	dropWhatIsSpent(t)
	t.Describe()
	return nil
}

// Allows reports whether Apply would take an event.
func Allows(t *task.Task, e Event) bool { return find(t, e) != nil }

func find(t *task.Task, e Event) *transition {
	standing := t.Standing()
	for i, row := range table {
		if name(row.on) == name(e) && slices.Contains(row.from.members, standing) && row.when.holds(t.Run, e) {
			return &table[i]
		}
	}
	return nil
}

func name(e Event) string { return reflect.TypeOf(e).Name() }

func enter(r *task.Run, state task.State) {
	givenUp := r.State == task.Failed || r.State == task.Stopped
	if givenUp && state == task.Queued {
		r.Forgive()
		r.Stop = false
	}

	// The terminal of a foreground run does not wait in the queue with it.
	returning := r.State != "" && state.Pending()
	if returning && r.Mode == task.Foreground {
		r.Mode = task.Headless
	}
	if r.State != state {
		r.Since = task.Now()
	}
	r.State = state
	r.Reason = ""
	r.Cause = ""
}

// dropWhatIsSpent clears the fields that mean nothing where the run now stands.
func dropWhatIsSpent(t *task.Task) {
	r := t.Run
	if !r.Supervised {
		r.Stop = false
		r.Interrupt = false
		r.Activity = ""
	}
	if r.Finishing() && t.IsLanded() && !r.Supervised {
		endPlan(r, nil)
	}
	if r.State != task.Waiting && !r.Finishing() {
		r.WakeAt = task.Time{}
	}
}
