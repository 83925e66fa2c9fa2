package task

import (
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// History is everything that models did for a run: the worker's turns, the
// design pass and the audits.
type History struct {
	Usage    model.Usage `json:"usage,omitzero"` // over all attempts
	Attempts []Attempt   `json:"attempts"`
	Activity string      `json:"activity,omitzero"` // the tool call in progress

	Thread   Thread   `json:"thread,omitzero"`
	Recovery Recovery `json:"recovery,omitzero"`
}

// Forgive gives back the retries, restarts and waits that a run has spent, and starts it at the
// head of its chain again. The conversation, and what the budget has been charged, stay.
func (h *History) Forgive() { h.Recovery = Recovery{Forgiven: Now()} }

// Thread is where the worker's conversation stands.
type Thread struct {
	Harness string `json:"harness,omitzero"`
	Account string `json:"account,omitzero"` // the pinned config directory that holds the session
	Session string `json:"session,omitzero"` // empty when it cannot be resumed
	Begun   bool   `json:"begun,omitzero"`   // a new conversation needs the handover
	Heard   string `json:"heard,omitzero"`   // a hash of the prompt that it took up and has not answered
	Cut     string `json:"cut,omitzero"`     // why it has not

	// Answer is stored in the same write that ends the attempt, and is cleared when the turn's
	// work is committed. A supervisor that finds one does not ask for the same work again.
	Answer *Answer `json:"answer,omitzero"`

	// The move from the strong model to the cheap one.
	Cheap  bool   `json:"cheap,omitzero"`  // it has happened
	Listed bool   `json:"listed,omitzero"` // the strong model has made its todo list
	Nudged bool   `json:"nudged,omitzero"` // a turn that was only a plan has been told to go on
	Next   string `json:"next,omitzero"`   // an instruction that the agent has yet to take up
	Plan   string `json:"plan,omitzero"`   // being carried out
}

// Answer is how an agent ended a turn.
type Answer struct {
	Purpose Purpose `json:"purpose"`
	Text    string  `json:"text"`
}

// Recovery is what the recovery policy remembers between attempts. It names a member of the
// chain as routing.Member.String does.
type Recovery struct {
	On       string            `json:"on,omitzero"`       // the member in use
	Retries  int               `json:"retries,omitzero"`  // spent on it
	Restarts int               `json:"restarts,omitzero"` // spent on it
	Barred   map[string]string `json:"barred,omitempty"`  // members that this run asks no more, and why
	Waiting  Time              `json:"waiting,omitzero"`  // when give_up began to count
	Forgiven Time              `json:"forgiven,omitzero"`

	Outgrown   int64  `json:"outgrown,omitzero"`   // the context window that the conversation overflowed
	Overflowed string `json:"overflowed,omitzero"` // a hash of the worktree when an overflow last forced a fresh start
}

// Purpose says why a model was asked.
type Purpose string

// The purposes.
const (
	Work     Purpose = "work"
	Rework   Purpose = "rework"
	Design   Purpose = "design"
	Auditing Purpose = "audit"
	Judge    Purpose = "judge"
	Trial    Purpose = "trial" // by control doctor --live, with no run
)

// Works reports whether an attempt with this purpose is part of the worker's conversation.
func (p Purpose) Works() bool { return p == Work || p == Rework }

// Attempt is one model's span of a run: its turns up to a failure, or until another model or
// purpose follows.
type Attempt struct {
	Purpose Purpose `json:"purpose"`
	model.Member
	Account     string         `json:"account,omitzero"`  // its name in fleet.json, if it has one
	Skipped     []model.Skip   `json:"skipped,omitempty"` // members passed over to reach this one
	Quota       *model.Figures `json:"quota,omitzero"`    // as it was known when this one was chosen
	Overage     bool           `json:"overage,omitzero"`  // some of it was paid for beyond the subscription
	ServedModel string         `json:"served_model,omitzero"`
	Session     string         `json:"session,omitzero"`
	Started     Time           `json:"started"`
	Ended       Time           `json:"ended,omitzero"`
	Active      jsonx.Duration `json:"active,omitzero"` // time at work, without waits for a person
	Turns       int            `json:"turns,omitzero"`
	Usage       model.Usage    `json:"usage,omitzero"`
	Unbooked    model.Usage    `json:"unbooked,omitzero"` // the part of Usage that the ledger has yet to get
	Job         *Job           `json:"job,omitzero"`
	KilledBy    string         `json:"killed_by,omitzero"`
	Failure     *Failure       `json:"failure,omitzero"`
}

// Failure is why an attempt ended without an answer.
type Failure struct {
	Class   Class  `json:"class"`
	Message string `json:"message"`
	RetryAt Time   `json:"retry_at,omitzero"`
}

// Class is the meaning of a failure.
type Class string

// The classes.
const (
	RateLimit     Class = "rate-limit"
	Quota         Class = "quota" // a plan's allowance is used up until it resets
	Billing       Class = "billing"
	Auth          Class = "auth"
	Transient     Class = "transient"
	Overflow      Class = "context-overflow"
	ModelNotFound Class = "model-not-found"
	Refusal       Class = "refusal" // the provider declined this request
	Aborted       Class = "aborted" // by a person, a watchdog or a crash
	Unknown       Class = "unknown"
)

// Passes reports whether waiting can cure a failure of this class.
func (c Class) Passes() bool { return c == RateLimit || c == Quota || c == Transient }
