package lifecycle

import "fleetkit/lib/task"

// Climb gives a task whose work has failed for good to the next rung of its ladder. The run's
// supervisor then clears the workspace.
type Climb struct{ Reason, Findings string }

func (e Climb) record(t *task.Task) {
	r := t.Run
	discarded := task.Discarded{
		At: task.Now(), Reason: e.Reason, Findings: e.Findings,
		BaseCommit: r.BaseCommit, Commit: r.Commit, Answer: r.Answer, Messages: r.Answered, Pending: true,
	}
	if l := t.Route.Ladder; l.Begun {
		discarded.Rung = l.On
	}
	if workers := r.Workers(); len(workers) > 0 {
		discarded.Worker = workers[len(workers)-1].Member
	}
	r.Discarded = append(r.Discarded, discarded)

	// A relaunch was a person's choice for the rung that has failed.
	r.Relaunch = nil
	t.Reroute(t.Route.Climbed())
}
