package steer

import (
	"slices"

	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// relaunches reports whether an edit must replace a run's agent, or wake a run that waits for a
// model. An agent keeps its model for life, and its budget for the length of a turn.
func relaunches(r *task.Run, rerouted, rebudgeted bool) bool {
	if !r.Supervised {
		return rerouted && r.State == task.Waiting
	}
	if r.SupervisesPlan() || r.Stop {
		return false
	}
	inTurn := r.State == task.Starting || r.State == task.Working
	return rerouted || (rebudgeted && inTurn)
}

// goOn returns the events by which a run goes on with an edited task.
func goOn(stored, edited *task.Task, retry lifecycle.Retry) (events []lifecycle.Event) {
	// An edit of the project file is not about this run, so it does not undo a person's stop.
	ownEdit := slices.ContainsFunc(stored.Differences(edited), task.AffectsWork)
	projectEdit := !stored.SameProject(edited) && stored.Run.State != task.Stopped
	if !ownEdit && !projectEdit {
		return nil
	}
	if lifecycle.Allows(stored, retry) {
		events = append(events, retry)
	}
	switch {
	case mustBeTold(stored, edited):
		text := "A person has edited the task. Keep the work that still fits, and change the rest. It now reads:\n\n" + edited.Terms()
		return append(events, lifecycle.Post{Message: task.Message{Text: text}})
	case loopGoesOn(stored, edited):
		return append(events, lifecycle.Post{Message: task.Message{Text: "The budget has been raised. Go on with the next iteration."}})
	}
	return append(events, lifecycle.Revise{RenewPlan: true})
}

// mustBeTold reports whether the worker is to be sent an edited task. Work that is finished may meet a
// new contract as it is, which the audit finds out for less than a turn costs.
func mustBeTold(stored, edited *task.Task) bool {
	r := stored.Run
	if !r.Supervised && len(r.Attempts) == 0 {
		return false // Its first prompt is yet to be written.
	}
	if r.State == task.Finished || r.State == task.Idle {
		return edited.Brief != stored.Brief
	}
	return edited.Brief != stored.Brief || !slices.Equal(edited.Contract(), stored.Contract()) || !slices.Equal(edited.Protected(), stored.Protected())
}

// loopGoesOn reports whether a loop that its budget has ended is given another.
func loopGoesOn(stored, edited *task.Task) bool {
	loop := stored.Run.Loop
	return loop != nil && loop.Stopped == "budget" && edited.Budget != stored.Budget
}
