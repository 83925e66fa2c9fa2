package lifecycle

import "fleetkit/lib/task"

// Post stores a message for the worker. A resting run is working at once, so that nobody takes
// the end of its last turn for the end of this one.
type Post struct{ Message task.Message }

func (e Post) record(t *task.Task) {
	if e.Message.ByPerson && len(t.Run.Unanswered()) == 0 {
		e.Message.Answers = t.Run.Question
	}
	t.Run.Post(e.Message)
}

// Interrupt asks the supervisor to end the agent's turn.
type Interrupt struct{}

func (Interrupt) record(t *task.Task) { t.Run.Interrupt = true }

// Stop ends a run that has no supervisor, and asks the supervisor of one that has.
type Stop struct{}

func (Stop) record(t *task.Task) {
	r := t.Run
	r.Stop = r.Supervised
	if (r.Finishing() || t.AwaitsMending()) && !r.Supervised {
		endPlan(r, errPlanStopped)
	}
}

// Retry sends a run back to its place in the queue. With a Mode, it is to run that way.
type Retry struct {
	Mode   task.Mode
	Window *task.Window
}

func (e Retry) record(t *task.Task) {
	if e.Mode != "" {
		t.Run.Mode = e.Mode
		t.Run.Window = e.Window
	}
}

// Relaunch gives a run another route. Its supervisor, or its next one, replaces the agent.
type Relaunch struct {
	By    task.Caller
	Route *task.Route
	Note  string
}

func (e Relaunch) record(t *task.Task) {
	r := t.Run
	relaunch := &task.Relaunch{State: task.Asked, At: task.Now(), Note: e.Note, Agent: e.By, Previous: t.Route}

	// The route of a relaunch that is under way has yet to prove itself, so it is none to go back to.
	if r.Relaunch.Is(task.Asked, task.Trying) {
		relaunch.Previous = r.Relaunch.Previous
	}

	// No agent is to start before the run's next turn, so there is nothing to try.
	if !r.Supervised && r.State != task.Queued {
		relaunch.State = task.Done
		relaunch.Previous = nil
	}
	r.Relaunch = relaunch
	t.Reroute(e.Route)
}

// Promote gives a run another place in the queue.
type Promote struct{ Position int64 }

func (e Promote) record(t *task.Task) { t.Run.Position = e.Position }

// Revise says that a person has changed the task's terms or its commit, which voids its verdict.
// With RenewPlan, a finished run goes through its stored plan again.
type Revise struct {
	RenewPlan bool
	NewTerms  bool // So the error in which its plan ended no longer stands.
}

func (e Revise) record(t *task.Task) {
	switch r := t.Run; {
	case r.Finish == nil || r.State != task.Finished:
	case e.RenewPlan:
		beginPlan(r)
	case e.NewTerms && r.Finish.Error != nil:
		endPlan(r, errNewTerms)
	}
}

// Remove says that the run's workspace and branch are gone.
type Remove struct{}

func (Remove) record(t *task.Task) { t.Run.Removed = true }
