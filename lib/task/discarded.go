package task

import (
	"slices"

	"fleetkit/lib/model"
)

// Discarded is the work of a rung that failed. Its commit is kept until the run is removed.
type Discarded struct {
	At     Time         `json:"at"`
	Rung   int          `json:"rung,omitzero"` // There is none for work that was done before the task had its ladder.
	Worker model.Member `json:"worker"`

	Reason   string `json:"reason"`
	Findings string `json:"findings"` // as the next worker is told them

	BaseCommit string `json:"base_commit"`
	Commit     string `json:"commit"`
	Answer     string `json:"answer,omitzero"`
	Messages   int    `json:"messages,omitzero"` // how many of the run's had been answered by then

	Pending bool `json:"pending,omitzero"` // The workspace has yet to be cleared of it.
}

// Discarding reports whether the run has climbed, and its workspace is still that of the rung before.
func (r *Run) Discarding() bool { return r.LastDiscarded().Pending }

// LastDiscarded returns the zero value for a run that has not climbed.
func (r *Run) LastDiscarded() Discarded {
	if len(r.Discarded) == 0 {
		return Discarded{}
	}
	return r.Discarded[len(r.Discarded)-1]
}

// Workers returns the attempts that had a part in the run's present work, which leaves out those of failed rungs.
func (r *Run) Workers() []Attempt {
	since := r.LastDiscarded().At
	return slices.DeleteFunc(slices.Clone(r.Attempts), func(a Attempt) bool {
		discarded := !a.Ended.IsZero() && !a.Ended.After(since)
		return discarded || !a.Purpose.Works()
	})
}

// MayClimb reports whether work that has failed for good goes to another rung. It does not once
// some of the task has landed, since that cannot be discarded.
func (t *Task) MayClimb() bool { return t.Route != nil && t.Route.CanClimb() && t.Landed == nil }

// ForgetWork puts a run back to where it was before its workspace was made. What its models have
// used, and what people have said, stay.
func (r *Run) ForgetWork() {
	r.Prepared = false
	r.Commit = ""
	r.Leftovers = nil
	r.Repairs = 0
	r.EditedOutside = nil

	r.Turns = 0
	r.Thread = Thread{}
	r.Answer = ""
	r.Question = ""
	r.Summary = nil
	r.Message = ""

	r.NextReview = 0
	r.Milestones = nil
	r.Loop = nil
}
