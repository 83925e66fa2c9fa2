package task

import (
	"fleetkit/lib/harness"
	"fleetkit/lib/routing"
)

// History is everything that models did for a run: the worker's turns, the
// design pass and the audits.
type History struct {
	Usage    harness.Usage `json:"usage,omitzero"` // over all attempts
	Attempts []Attempt     `json:"attempts"`
	Activity string        `json:"activity,omitzero"` // the tool call in progress
	Recovery Recovery      `json:"recovery,omitzero"`
}

// Recovery is what the recovery policy remembers between attempts.
type Recovery struct {
	Waits int `json:"waits,omitzero"`
}

// Forgive gives back the retries, restarts and waits that a run has spent.
func (h *History) Forgive() { h.Recovery = Recovery{} }

// Purpose says why a model was asked.
type Purpose string

// The purposes.
const (
	Work     Purpose = "work"
	Rework   Purpose = "rework"
	Design   Purpose = "design"
	Auditing Purpose = "audit"
	Judge    Purpose = "judge"
)

// Works reports whether an attempt with this purpose is part of the worker's conversation.
func (p Purpose) Works() bool { return p == Work || p == Rework }

// Attempt is one model's span of a run.
type Attempt struct {
	Purpose Purpose `json:"purpose"`
	routing.Member
	ServedModel string        `json:"served_model,omitzero"`
	Session     string        `json:"session,omitzero"`
	Started     Time          `json:"started"`
	Ended       Time          `json:"ended,omitzero"`
	Turns       int           `json:"turns,omitzero"`
	Usage       harness.Usage `json:"usage,omitzero"`
	KilledBy    string        `json:"killed_by,omitzero"`
	Failure     *Failure      `json:"failure,omitzero"`
}

// Failure is why an attempt ended without an answer.
type Failure struct {
	Class   Class  `json:"class"`
	Message string `json:"message"`
	RetryAt Time   `json:"retry_at,omitzero"`
}

// Class is the meaning of a failure.
type Class string
