package task

import (
	"fleetkit/lib/jsonx"
	"fleetkit/lib/routing"
)

// Audit is the judgement of one commit against one revision of the contract.
type Audit struct {
	Verdict     Verdict         `json:"verdict"`
	Reason      string          `json:"reason,omitzero"`
	Commit      string          `json:"commit"`
	Revision    string          `json:"revision"`
	Round       int             `json:"round"`
	At          Time            `json:"at"`
	Checks      []Check         `json:"checks"`
	Items       []Item          `json:"items"`
	Fixes       []string        `json:"fixes"`
	Auditor     *routing.Member `json:"auditor,omitzero"`
	Independent *bool           `json:"independent,omitzero"`
}

// Verdict is the outcome of an audit.
type Verdict string

// The verdicts.
const (
	Approved    Verdict = "approved"
	Disapproved Verdict = "disapproved"
	Impossible  Verdict = "impossible"
	NoVerdict   Verdict = "none"
)

// UnmarshalText accepts the four verdicts.
func (v *Verdict) UnmarshalText(text []byte) error {
	return jsonx.OneOf(v, text, Approved, Disapproved, Impossible, NoVerdict)
}

// Check is the result of one command of the contract.
type Check struct {
	Run    string `json:"run"`
	Exit   int    `json:"exit"`
	Output string `json:"output"`         // its end
	Flaky  bool   `json:"flaky,omitzero"` // it failed, then passed
	Log    string `json:"log,omitzero"`   // the file with all of the output
}

// Item is the auditor's finding on one statement.
type Item struct {
	Item  int    `json:"item"`
	Met   bool   `json:"met"`
	Quote string `json:"quote"`
}

// Verdict returns the verdict on the run's present commit and contract. It is empty when
// there has been no audit, or when the work or the contract has changed since.
func (t *Task) Verdict() Verdict {
	if a := t.Audit; a != nil && t.Run != nil && a.Commit == t.Run.Commit && a.Revision == t.Revision() {
		return a.Verdict
	}
	return ""
}
