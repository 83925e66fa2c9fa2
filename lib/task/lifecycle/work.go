package lifecycle

import (
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Event is something that happens to a run. The table says which state it leads to.
type Event interface {
	// record notes the event's particulars on a run that has just entered that state.
	record(*task.Task)
}

// Submit puts a new run at the end of the queue.
type Submit struct{ At task.Time }

func (e Submit) record(t *task.Task) {
	t.Run.Position = e.At.UnixNano()
	t.Run.Created = t.Run.Since
}

// Start gives a run a supervisor, for its work or for its stored plan.
type Start struct{}

func (Start) record(t *task.Task) {
	r := t.Run
	r.Supervised = true
	r.WakeAt = task.Time{}
	if r.Finishing() {
		r.Finish.Renewed = false
	} else if r.Window != nil {
		r.Window.Pane = ""
	}
}

// Skip takes a run out of the queue, because a dependency will not be done.
type Skip struct{ Why string }

func (e Skip) record(t *task.Task) { t.Run.Reason = e.Why }

// Revive puts a skipped run back, because that dependency is being tried again.
type Revive struct{}

func (Revive) record(*task.Task) {}

// Wake ends a wait for a model before its time.
type Wake struct{}

func (Wake) record(t *task.Task) { t.Run.WakeAt = task.Time{} }

// maxDeaths is how many supervisors in a row may die on one step of a stored plan.
const maxDeaths = 3

// Lose says that something from outside has ended a run's supervisor or its agent. The run's
// processes stay on the record, for whoever comes next to end.
type Lose struct{ Why string }

func (e Lose) record(t *task.Task) {
	r := t.Run
	r.Supervised = false
	if r.State == task.Lost {
		r.Reason = e.Why
	}
	if !r.Finishing() {
		return
	}
	r.Finish.Deaths++
	switch {
	case r.Stop:
		endPlan(r, errPlanStopped)
	case r.Finish.Deaths >= maxDeaths:
		endPlan(r, fault.Fail(fault.Lost,
			"its supervisor died %d times in a row while auditing or landing it; see control logs %s, then control resume tries again", maxDeaths, t.ID))
	}
}

// Work says that the agent is on a turn.
type Work struct{ Why string }

func (e Work) record(t *task.Task) { t.Run.Reason = e.Why }

// Replace says that the agent is being started anew, on the route of a relaunch.
type Replace struct{}

func (Replace) record(t *task.Task) {
	r := t.Run
	r.Forgive()
	r.Relaunch.State = task.Trying
	r.Thread.Next = strings.TrimSpace(r.Thread.Next + "\n\n" + r.Relaunch.Note)
}

// Block says that an interactive agent shows something that only a person can answer.
type Block struct{ Why string }

func (e Block) record(t *task.Task) { t.Run.Reason = e.Why }

// EndTurn says that a turn's work is committed.
type EndTurn struct{}

func (EndTurn) record(t *task.Task) {
	// Whoever interrupts a headless run waits until it has stopped.
	if !t.Run.Stop {
		t.Run.Interrupt = false
	}
}

// Rest says that an interactive agent waits between turns.
type Rest struct{}

func (Rest) record(t *task.Task) { t.Run.Interrupt = false }

// Finish says that the worker has nothing left to do.
type Finish struct{}

func (Finish) record(t *task.Task) {
	releaseSupervisor(t.Run)
	if t.Run.State == task.Finished && t.Run.Finish != nil {
		beginPlan(t.Run)
	}
}

// Fail says that the work cannot go on.
type Fail struct{ Err error }

func (e Fail) record(t *task.Task) { leaveFor(t.Run, e.Err) }

// Escalate says that the work cannot go on until a person decides something.
type Escalate struct{ Err error }

func (e Escalate) record(t *task.Task) { leaveFor(t.Run, e.Err) }

// AwaitLandings says that the work of a run's dependencies conflicts, which their landings will settle.
type AwaitLandings struct{ Why string }

func (e AwaitLandings) record(t *task.Task) {
	leaveFor(t.Run, fault.Fail(fault.NeedsUnlanded, "%s", e.Why))
}

// Cool says that every model of the chain is out of action until a time.
type Cool struct {
	Until task.Time
	Why   string
}

func (e Cool) record(t *task.Task) {
	releaseSupervisor(t.Run)
	if t.Run.State == task.Waiting {
		t.Run.Reason = e.Why
		t.Run.WakeAt = e.Until
	}
}

func leaveFor(r *task.Run, cause error) {
	releaseSupervisor(r)
	if r.State != task.Stopped {
		r.Reason = cause.Error()
		r.Cause = fault.From(cause).Code
	}
}

// releaseSupervisor is for a supervisor that has ended all that it started.
func releaseSupervisor(r *task.Run) {
	r.Supervised = false
	r.Family = proc.Family{}
}
