package task

import "slices"

// Inbox is what people and audits have asked of a run. It is stored before it is acted on.
type Inbox struct {
	Messages  []Message `json:"messages,omitempty"`
	Delivered int       `json:"delivered,omitzero"` // how many the agent has been given
	Answered  int       `json:"answered,omitzero"`  // how many it has ended a turn on
	Typed     []string  `json:"typed,omitempty"`    // the prompts that a person gave in the agent's own interface
	Stop      bool      `json:"stop,omitzero"`      // a stop is asked for and not yet complete
	Interrupt bool      `json:"interrupt,omitzero"` // so is the end of the turn
}

// Message is something to tell the worker.
type Message struct {
	Text     string  `json:"text"`
	Purpose  Purpose `json:"purpose,omitzero"`   // of the turn that it starts
	Fresh    bool    `json:"fresh,omitzero"`     // that turn starts a new conversation
	Merge    string  `json:"merge,omitzero"`     // a commit to merge into the worktree before it
	LostRace bool    `json:"lost_race,omitzero"` // that commit has got to the branch first, and conflicts with the work
	Raw      bool    `json:"raw,omitzero"`       // typed as it is, so that the harness may take it for a command
	Key      string  `json:"key,omitzero"`       // the same for a send that is repeated after a broken connection

	ByPerson bool   `json:"by_person,omitzero"` // it is neither ours nor an agent's
	Answers  string `json:"answers,omitzero"`   // the question that the run was blocked on
}

// Remarks returns what people have told the worker beside its task, each with what it answers.
func (r *Run) Remarks() (remarks []string) {
	for _, m := range r.Messages {
		switch {
		case !m.ByPerson || m.Raw:
		case m.Answers != "":
			remarks = append(remarks, "The worker asked: "+m.Answers+"\nThe answer: "+m.Text)
		default:
			remarks = append(remarks, m.Text)
		}
	}
	if r.Relaunch != nil && r.Relaunch.Note != "" && r.Relaunch.Agent == Person {
		remarks = append(remarks, r.Relaunch.Note)
	}
	return append(remarks, r.Typed...)
}

// Receipt says what has become of a message.
type Receipt struct {
	Number int    `json:"number"`
	State  string `json:"state"`
}

// The states of a receipt.
const (
	MessageQueued    = "queued"
	MessageDelivered = "delivered"
)

// Post adds a message and returns its number, from 1.
func (in *Inbox) Post(m Message) int {
	in.Messages = append(in.Messages, m)
	return len(in.Messages)
}

// Unanswered returns the messages that the worker has yet to end a turn on.
func (in *Inbox) Unanswered() []Message { return in.Messages[min(in.Answered, len(in.Messages)):] }

// Relaunch is the latest replacement of a run's agent. The task's route is already the new one.
type Relaunch struct {
	State    RelaunchState `json:"state"`
	At       Time          `json:"at"`
	Note     string        `json:"note,omitzero"`     // for the replacement
	Agent    Caller        `json:"agent,omitzero"`    // who asked for it, unless a person did
	Previous *Route        `json:"previous,omitzero"` // until the replacement has started
	Error    string        `json:"error,omitzero"`    // why it was undone
}

// RelaunchState is how far a relaunch has got.
type RelaunchState string

// The states of a relaunch.
const (
	Asked  RelaunchState = "asked"  // the old agent may still be running
	Trying RelaunchState = "trying" // the replacement is being started
	Done   RelaunchState = "done"
	Undone RelaunchState = "undone" // it did not start, so the previous route is back
)

// Is reports whether there is a relaunch, and it is in one of these states.
func (r *Relaunch) Is(states ...RelaunchState) bool {
	return r != nil && slices.Contains(states, r.State)
}

// Reroute gives a run another route, with a clean slate.
func (t *Task) Reroute(route *Route) {
	t.Route = route
	t.Run.Generation = route.Generation
	t.Run.Forgive()
}
