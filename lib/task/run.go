package task

import (
	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
)

// Run is the stored state of one task being worked on.
type Run struct {
	State   State      `json:"state"`
	Since   Time       `json:"since"`
	Reason  string     `json:"reason,omitzero"` // why it is in this state
	Cause   fault.Code `json:"cause,omitzero"`  // the code of the error that Reason words
	Mode    Mode       `json:"mode"`
	Created Time       `json:"created"`

	// Standing and Next are worked out from the rest by Task.Describe.
	Standing Standing `json:"standing,omitzero"`
	Next     *Next    `json:"next,omitzero"`

	Step       Standing     `json:"step,omitzero"`         // of the pipeline, while one is at work on it
	LandError  *fault.Error `json:"land_error,omitzero"`   // why the approved commit did not land
	LandChecks []Check      `json:"land_checks,omitempty"` // those that it broke on its way, if that is why

	Window   *Window   `json:"tmux,omitzero"`
	Relaunch *Relaunch `json:"relaunch,omitzero"`

	Identity   string `json:"identity"` // of the task as first submitted
	Generation string `json:"generation"`

	Project *Project `json:"project,omitzero"` // as its repository's file had it

	Confined  Confinement `json:"confined,omitzero"`
	Job       *Job        `json:"job,omitzero"` // that is pending or running for it now
	SpawnedBy Caller      `json:"spawned_by,omitzero"`

	Repo       string `json:"repo"`
	Worktree   string `json:"worktree,omitzero"`
	Branch     string `json:"branch,omitzero"`
	BaseCommit string `json:"base_commit"`
	Commit     string `json:"commit,omitzero"`
	Into       string `json:"into,omitzero"`
	Prepared   bool   `json:"prepared,omitzero"` // copy and setup are done
	// Leftovers are the paths that copy and setup left, which are never committed.
	Leftovers map[string]string `json:"leftovers,omitempty"`
	Setups    Setups            `json:"setups,omitzero"`

	Repairs       int      `json:"repairs,omitzero"`         // the turns in a row that have left work which cannot be taken
	EditedOutside []string `json:"edited_outside,omitempty"` // files of the work that were edited in the user's checkout meanwhile

	Turns    int      `json:"turns,omitzero"` // that the worker has completed
	Answer   string   `json:"answer,omitzero"`
	Question string   `json:"question,omitzero"`
	Summary  *Summary `json:"summary,omitzero"`
	Message  string   `json:"commit_message,omitzero"` // the latest that the worker has written for its work

	Amendments []Amendment `json:"amendments,omitempty"` // oldest first
	Discarded  []Discarded `json:"discarded,omitempty"`  // oldest first
	Rejections []Rejection `json:"rejections,omitempty"` // oldest first

	NextReview int        `json:"reviewed,omitzero"` // The milestone or loop is next reviewed when Turns reaches this.
	Design     string     `json:"design,omitzero"`   // the answer of the design pass
	Milestones []Progress `json:"milestones,omitempty"`
	Loop       *LoopState `json:"loop,omitzero"`

	History
	Inbox

	Position int64   `json:"position"`         // in the queue; a run that returns there keeps it
	Jobs     int     `json:"jobs,omitzero"`    // spawn --jobs
	WakeAt   Time    `json:"wake_at,omitzero"` // when a wait for a model ends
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

// Confinement names what limits the writes of a run's programs. It is empty when nothing does.
type Confinement string

// Landlock is the only confinement so far.
const Landlock Confinement = "landlock"

// Window is where in tmux a run's interface is.
type Window struct {
	Socket  string `json:"socket"`
	Session string `json:"session"`
	Pane    string `json:"pane,omitzero"` // means something only while the run's supervisor lives
}

// LacksWindow reports whether a tmux run has had no window since it was last started.
func (r *Run) LacksWindow() bool { return r.Mode == Tmux && r.Window.Pane == "" }

// Finish is the plan that spawn --finish stores: the rest of the pipeline, and how far it has got.
type Finish struct {
	Land        bool `json:"land"` // or else stop after the audit
	Rework      int  `json:"rework,omitzero"`
	ChecksOnly  bool `json:"checks_only,omitzero"`
	Independent bool `json:"independent,omitzero"`

	Due      bool         `json:"due,omitzero"`      // the latest work has yet to go through it
	Renewed  bool         `json:"renewed,omitzero"`  // it became due again after its supervisor had started
	Deaths   int          `json:"deaths,omitzero"`   // of its supervisors, since the last verdict
	Deferred Time         `json:"deferred,omitzero"` // when it first found every auditor out of action
	Error    *fault.Error `json:"error,omitzero"`    // how it last ended
	RedAt    string       `json:"red_at,omitzero"`   // if in base-red: it is taken up again once its branch is elsewhere
}

// Steps returns what a plan asks for, without how far it has got.
func (f Finish) Steps() Finish {
	return Finish{Land: f.Land, Rework: f.Rework, ChecksOnly: f.ChecksOnly, Independent: f.Independent}
}

// SameSteps reports whether two plans ask for the same.
func (f Finish) SameSteps(other Finish) bool { return f.Steps() == other.Steps() }

// Finishing reports whether the worker is done and the stored plan is not.
func (r *Run) Finishing() bool { return r.State == Finished && r.Finish != nil && r.Finish.Due }

// SupervisesPlan reports whether the run's supervisor was started for its stored plan. The
// run may have been sent back to the queue, or stopped there, since.
func (r *Run) SupervisesPlan() bool {
	return r.Supervised && r.Finish != nil && (r.State.Ended() || r.State.Pending())
}

// Settled reports whether a run has got as far as it can by itself.
func (r *Run) Settled() bool {
	return (r.State.Ended() || r.State == Idle || r.State == Blocked) && !r.Finishing()
}

// Over reports whether nothing works on a run, and nothing is due to.
func (r *Run) Over() bool { return r.Settled() && !r.Supervised }

// Resting reports whether an interactive harness is there, between turns. One that has asked a
// question is blocked, but unlike one that shows a dialog it has no other reason.
func (r *Run) Resting() bool {
	asked := r.State == Blocked && r.Reason == ""
	return r.Supervised && (r.State == Idle || asked)
}

// ShowsDialog reports whether an interactive harness shows something that only a person's keys can answer.
func (r *Run) ShowsDialog() bool { return r.State == Blocked && r.Supervised && !r.Resting() }

// HasMoreToDo reports whether the worker has a message to answer, or is to be replaced.
func (r *Run) HasMoreToDo() bool {
	return len(r.Unanswered()) > 0 || r.Relaunch.Is(Asked) || r.Discarding()
}

// AwaitsLandings reports whether a run cannot begin until its dependencies have landed, because
// their work conflicts.
func (r *Run) AwaitsLandings() bool {
	if r.Prepared || r.Supervised {
		return false
	}

	// A record with no cause is from a release in which only this blocked a run so early.
	return r.Cause == fault.NeedsUnlanded || (r.State == Blocked && r.Cause == "")
}

// Doing is the state, in words that also cover a finished run's stored plan.
func (r *Run) Doing() string {
	if r.Finishing() {
		return "being audited or landed"
	}
	return string(r.State)
}
