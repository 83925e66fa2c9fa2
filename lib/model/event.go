package model

import "fleetkit/lib/jsonx"

// Kind is one word of the vocabulary into which every harness's output is turned.
type Kind string

// A turn's last event is Failed or TurnEnd.
const (
	Started   Kind = "started"    // the harness is running; Session is set as soon as it is known
	Progress  Kind = "progress"   // a sign of life, such as part of a reply; not logged
	Text      Kind = "text"       // the agent said Text
	ToolStart Kind = "tool_start" // Tool has its ID, Name, Effect and Input
	ToolEnd   Kind = "tool_end"   // Tool has those, Output and Failed
	Used      Kind = "usage"      // Usage is new since the last such event
	Retry     Kind = "retry"      // the harness met Failure and is trying again by itself
	Notice    Kind = "notice"     // Text is something that a person may want to know
	Failed    Kind = "failure"    // the turn ended in Failure
	TurnEnd   Kind = "turn_end"   // the turn ended with the answer Text
)

// An interactive conversation also says when it waits for a person. No watchdog or time budget
// runs from one of these until the next event that is neither one of them nor a Notice.
const (
	Idle    Kind = "idle"    // the agent has nothing to do
	Blocked Kind = "blocked" // it shows a dialog, whose words are Text
)

// Event is one thing that happened in a conversation.
type Event struct {
	Kind    Kind     `json:"type"`
	Session string   `json:"session,omitzero"` // the name by which a later turn resumes it
	Model   string   `json:"model,omitzero"`   // the model that answered, only where that is known
	Text    string   `json:"text,omitzero"`
	Tool    *Tool    `json:"tool,omitzero"`
	Usage   *Usage   `json:"usage,omitzero"`
	Quota   *Quota   `json:"quota,omitzero"`
	Failure *Failure `json:"failure,omitzero"`

	// Reasoning, on Progress, says that the model is reasoning and the harness may be silent until it is done.
	Reasoning bool `json:"-"`
}

// Tool is one tool call.
type Tool struct {
	ID     string `json:"id,omitzero"`
	Name   string `json:"name"`
	Effect Effect `json:"effect,omitzero"`
	Input  string `json:"input,omitzero"` // the command, or the arguments as JSON
	Output string `json:"output,omitzero"`
	Failed bool   `json:"failed,omitzero"`
	// Subagent is the harness's id for the subagent that made the call, or empty for the agent's own.
	Subagent string `json:"subagent,omitzero"`
}

// Effect says what sort of tool was called, whatever the harness names it.
type Effect string

// The effects that anything depends on. Other tools have none.
const (
	Edits Effect = "edit"
	Runs  Effect = "command"
	Plans Effect = "todo"
)

// Failure is an error as the harness reported it, never something that the agent said or read.
type Failure struct {
	Message    string         `json:"message"`
	Status     int            `json:"status,omitzero"` // HTTP
	Code       string         `json:"code,omitzero"`   // the harness's or the provider's own word
	RetryAfter jsonx.Duration `json:"retry_after,omitzero"`
}

// The codes of a Failure that an adapter gives by itself.
const (
	Aborted      = "aborted"           // the turn was interrupted
	StoppedEarly = "stopped_early"     // the harness ended without an answer, and without an error
	Denied       = "permission_denied" // the agent was refused every change that it tried
	// ResumeFailed means that a session could not be continued. That says nothing of the model,
	// which is asked again in a new conversation.
	ResumeFailed = "resume_failed"
	// Signalled means that the harness was ended by a signal that we did not send, as at a
	// shutdown. That says nothing of the model or of the session.
	Signalled = "signalled"
)

func (f *Failure) Error() string { return f.Message }
