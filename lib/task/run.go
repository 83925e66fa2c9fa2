package task

import (
	"cmp"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/tmux"
)

// Run is the stored state of one task being worked on.
type Run struct {
	State   State  `json:"state"`
	Since   Time   `json:"since"`
	Reason  string `json:"reason,omitzero"` // why it is in this state
	Mode    Mode   `json:"mode"`
	Created Time   `json:"created"`

	Window   *tmux.Place `json:"tmux,omitzero"`
	Relaunch *Relaunch   `json:"relaunch,omitzero"`

	Identity   string `json:"identity"` // of the task as first submitted
	Generation string `json:"generation"`

	Repo       string `json:"repo"`
	Worktree   string `json:"worktree,omitzero"`
	Branch     string `json:"branch,omitzero"`
	BaseCommit string `json:"base_commit"`
	Commit     string `json:"commit,omitzero"`
	Into       string `json:"into,omitzero"`
	Prepared   bool   `json:"prepared,omitzero"` // copy and setup are done
	// Leftovers are the paths that copy and setup left, which are never committed.
	Leftovers map[string]string `json:"leftovers,omitempty"`

	Turns    int      `json:"turns,omitzero"` // that the worker has completed
	Answer   string   `json:"answer,omitzero"`
	Question string   `json:"question,omitzero"`
	Summary  *Summary `json:"summary,omitzero"`

	Amendments []Amendment `json:"amendments,omitempty"` // oldest first

	Reviewed   int        `json:"reviewed,omitzero"` // one more than the turns whose milestone or loop step is judged
	Design     string     `json:"design,omitzero"`   // the answer of the design pass
	Milestones []Progress `json:"milestones,omitempty"`
	Loop       *LoopState `json:"loop,omitzero"`

	History
	Inbox

	Position int64   `json:"position"`         // in the queue; a run that returns there keeps it
	Jobs     int     `json:"jobs,omitzero"`    // spawn --jobs
	WakeAt   Time    `json:"wake_at,omitzero"` // of a waiting run
	Finish   *Finish `json:"finish,omitzero"`

	Supervised bool        `json:"supervised,omitzero"` // a supervisor should be alive
	Family     proc.Family `json:"processes,omitzero"`  // what it started
	Removed    bool        `json:"removed,omitzero"`    // only the memory of a landed task is left
}

// Mode says how the harness is attached.
type Mode string

// The modes.
const (
	Headless   Mode = "headless"
	Tmux       Mode = "tmux"
	Foreground Mode = "foreground"
)

// Finish is the rest of the pipeline, stored with the run by spawn --finish.
type Finish struct {
	Land       bool         `json:"land"` // or else stop after the audit
	Rework     int          `json:"rework,omitzero"`
	ChecksOnly bool         `json:"checks_only,omitzero"`
	Due        bool         `json:"due,omitzero"`   // the latest work has yet to go through it
	Error      *fault.Error `json:"error,omitzero"` // how it last ended
}

// Enter moves the run to a state.
func (r *Run) Enter(state State, reason string) {
	if r.State != state {
		r.Since = Now()
	}
	r.State, r.Reason = state, reason
}

// Finishing reports whether the worker is done and the stored pipeline is not.
func (r *Run) Finishing() bool { return r.State == Finished && r.Finish != nil && r.Finish.Due }

// Settled reports whether a run has got as far as it can by itself.
func (r *Run) Settled() bool {
	return (r.State.Ended() || r.State == Idle || r.State == Blocked) && !r.Finishing()
}

// IsLanded reports whether the run's present commit has been landed.
func (t *Task) IsLanded() bool {
	return t.Landed != nil && t.Run != nil && t.Landed.Work == t.Run.Commit
}

// Err says why the task cannot go on down the pipe, or returns nil.
func (t *Task) Err() error {
	switch r := t.Run; r.State {
	case Failed:
		if n := len(r.Attempts); n > 0 && r.Attempts[n-1].KilledBy == "budget" { // a retry would end the same way
			return fault.Fail(fault.Failed, "failed: %s", r.Reason)
		}
		return fault.Fail(fault.Failed, "failed: %s; see control logs %s, and continue it with spawn --retry", r.Reason, t.ID)
	case Stopped:
		return fault.Fail(fault.Stopped, "was stopped; continue it with spawn --retry")
	case Lost:
		return fault.Fail(fault.Lost, "lost its supervisor; its work is kept, and spawning it again continues it")
	case Skipped:
		return fault.Fail(fault.Skipped, "was skipped: %s", r.Reason)
	case Blocked:
		return fault.NeedPerson(fault.Blocked, "is blocked: %s", cmp.Or(r.Reason, r.Question))
	}
	return nil
}

// Outcome is Err, or else the error in which the stored pipeline ended, while that still stands.
func (t *Task) Outcome() error {
	f := t.Run.Finish
	if t.Run.State == Finished && f != nil && f.Error != nil && !t.IsLanded() && (f.Land || t.Verdict() != Approved) {
		return f.Error
	}
	return t.Err()
}

// Requeue sends a run that has ended, or is blocked, back to its place in the queue.
func (r *Run) Requeue() {
	if r.State == Failed || r.State == Stopped {
		r.Forgive()
	}
	r.Stop, r.Interrupt = false, false
	r.Background()
	r.Enter(Queued, "")
}

// Background makes a foreground run headless, for when it goes on without its terminal.
func (r *Run) Background() {
	if r.Mode == Foreground {
		r.Mode = Headless
	}
}

// Resting reports whether an interactive harness is there, between turns. One that has asked a
// question is blocked, but unlike one that shows a dialog it has no other reason.
func (r *Run) Resting() bool {
	return r.Supervised && (r.State == Idle || r.State == Blocked && r.Reason == "")
}

// Doing is the state, in words that also cover a finished run's stored pipeline.
func (r *Run) Doing() string {
	if r.Finishing() {
		return "being audited or landed"
	}
	return string(r.State)
}
