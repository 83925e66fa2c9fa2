package task

import (
	"cmp"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
)

// Run is the stored state of one task being worked on.
type Run struct {
	State   State  `json:"state"`
	Since   Time   `json:"since"`
	Reason  string `json:"reason,omitzero"` // why it is in this state
	Mode    Mode   `json:"mode"`
	Created Time   `json:"created"`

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

	Answer   string   `json:"answer,omitzero"`
	Question string   `json:"question,omitzero"`
	Summary  *Summary `json:"summary,omitzero"`

	History

	Inbox     []Message   `json:"inbox,omitempty"`
	Sent      int         `json:"sent,omitzero"`      // the number of the latest message
	Delivered int         `json:"delivered,omitzero"` // the number of the latest one that the agent was given
	Stop      bool        `json:"stop,omitzero"`      // a person asked for a stop that is not yet complete
	WakeAt    Time        `json:"wake_at,omitzero"`   // of a waiting run
	Jobs      int         `json:"jobs,omitzero"`      // spawn --jobs
	Finish    *Finish     `json:"finish,omitzero"`
	Family    proc.Family `json:"processes,omitzero"`
	Removed   bool        `json:"removed,omitzero"` // only the memory of a landed task is left
}

// Mode says how the harness is attached.
type Mode string

// The modes.
const (
	Headless   Mode = "headless"
	Tmux       Mode = "tmux"
	Foreground Mode = "foreground"
)

// Message is something to tell the worker. It stays in the inbox until it has been acted on,
// so that a crash cannot lose it.
type Message struct {
	N       int     `json:"n"`
	Text    string  `json:"text"`
	Purpose Purpose `json:"purpose,omitzero"` // of the turn that it starts
}

// Finish is the rest of the pipeline, stored with the run by spawn --finish.
type Finish struct {
	Land   bool         `json:"land"` // or else stop after the audit
	Rework int          `json:"rework,omitzero"`
	Due    bool         `json:"due,omitzero"`   // the latest work has yet to go through it
	Error  *fault.Error `json:"error,omitzero"` // how it last ended
}

// Enter moves the run to a state.
func (r *Run) Enter(state State, reason string) {
	if r.State != state {
		r.Since = Now()
	}
	r.State, r.Reason = state, reason
}

// Post adds a message to the inbox and returns its number.
func (r *Run) Post(m Message) int {
	r.Sent++
	m.N = r.Sent
	r.Inbox = append(r.Inbox, m)
	return m.N
}

// Finishing reports whether the worker is done and the stored pipeline is not.
func (r *Run) Finishing() bool { return r.State == Finished && r.Finish != nil && r.Finish.Due }

// Err says why the task cannot go on down the pipe, or returns nil.
func (t *Task) Err() error {
	switch r := t.Run; r.State {
	case Failed:
		return fault.Fail("failed", "failed: %s; see control logs %s, and continue it with spawn --retry", r.Reason, t.ID)
	case Stopped:
		return fault.Fail("stopped", "was stopped; continue it with spawn --retry")
	case Lost:
		return fault.Fail("lost", "lost its supervisor; its work is kept, and spawning it again continues it")
	case Skipped:
		return fault.Fail("skipped", "was skipped: %s", r.Reason)
	case Blocked:
		return fault.NeedPerson("blocked", "is blocked: %s", cmp.Or(r.Reason, r.Question))
	}
	return nil
}
