package view

import "fleetkit/lib/task"

// Step is a milestone.
type Step struct {
	Title string
	State Label
	Tries int
}

var stepTones = map[task.MilestoneState]Tone{
	task.MilestonePending: Quiet, task.MilestoneWorking: Busy, task.MilestoneDone: Good, task.MilestoneFailed: Bad,
}

// Steps lists the run's milestones, including those that it has yet to be given.
func (r *Run) Steps() []Step {
	steps := make([]Step, len(r.Task.Milestones))
	for i, m := range r.Task.Milestones {
		steps[i] = Step{Title: m.Title, State: Label{string(task.MilestonePending), Quiet}}
		if i < len(r.Task.Run.Milestones) {
			p := r.Task.Run.Milestones[i]
			steps[i].State, steps[i].Tries = Label{string(p.State), stepTones[p.State]}, p.Tries
		}
	}
	return steps
}

func milestones(t *task.Task) Progress {
	p := Progress{Total: len(t.Milestones)}
	for _, m := range t.Run.Milestones {
		if m.State == task.MilestoneDone {
			p.Done++
		}
	}
	return p
}
