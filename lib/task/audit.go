package task

import (
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Audit is the judgement of one commit against one revision of the contract.
type Audit struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitzero"`
	Subject
	Void   bool     `json:"void,omitzero"` // the subject has changed since; for readers of the record
	Round  int      `json:"round"`
	At     Time     `json:"at"`
	Checks []Check  `json:"checks"`
	Flags  []Flag   `json:"flags,omitempty"`
	Items  []Item   `json:"items"`
	Fixes  []string `json:"fixes"`

	VoidAnswers []VoidAnswer `json:"void_answers,omitempty"`

	Auditor     *model.Member `json:"auditor,omitzero"`
	Independent *bool         `json:"independent,omitzero"`
	Usage       model.Usage   `json:"usage,omitzero"`
	ChecksOnly  bool          `json:"checks_only,omitzero"` // it was approved without an auditor
	Overruled   bool          `json:"overruled,omitzero"`   // it was approved for Reason, by a person or
	Agent       Caller        `json:"agent,omitzero"`       // by the agent that spawned the run
	BaseRed     bool          `json:"base_red,omitzero"`    // there is no verdict, because the project's checks fail on the base too

	// NoChange says that the verdict is impossible because the worker found nothing to change.
	NoChange bool `json:"no_change,omitzero"`

	// CheckTimeout is the value of audit-run --check-timeout, kept for the checks of the landing.
	CheckTimeout jsonx.Duration `json:"check_timeout,omitzero"`

	// SentBack says that the worker was given this disapproval to rework, so it is not final.
	SentBack bool   `json:"sent_back,omitzero"`
	Diff     string `json:"diff,omitzero"`    // a hash, to tell whether a rework changed anything
	Stalled  int    `json:"stalled,omitzero"` // reworks in a row on one tier that did not
	// Discarded says that this disapproval has sent the task to the next rung of its ladder.
	Discarded bool `json:"discarded,omitzero"`
	// Earlier holds the rounds before this one, oldest first.
	Earlier []Audit `json:"earlier,omitempty"`
}

// Err is the error that a verdict puts on a task.
func (a *Audit) Err() error {
	switch a.Verdict {
	case Approved:
		return nil
	case Disapproved:
		return fault.Fail(fault.Disapproved, "disapproved: %s", a.Reason)
	case Impossible:
		if a.NoChange {
			return fault.NeedPerson(fault.Impossible, "%s; if you agree, control approve closes the task, and if not, control send tells the worker", a.Reason)
		}
		return fault.NeedPerson(fault.Impossible, "the auditor finds it impossible: %s; control amend changes the task", a.Reason)
	}
	if a.BaseRed {
		return fault.TryLater(fault.BaseRed, "%s", a.Reason)
	}
	return fault.TryLater(fault.NoVerdict, "no verdict: %s; audit-run tries again", a.Reason)
}

// Patience is how many reworks in a row may change nothing before a tier is given up.
const Patience = 2

// Reworks counts the earlier rounds that sent this work back. Those of failed rungs were about other work.
func (a *Audit) Reworks() (n int) {
	for _, round := range a.Earlier {
		if round.Discarded {
			n = 0
		} else if round.SentBack {
			n++
		}
	}
	return n
}

// Subject is what a verdict is bound to.
type Subject struct {
	Commit   string `json:"commit"`
	Revision string `json:"revision"`
	Report   string `json:"report,omitzero"` // a hash of a scout's answer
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

	Job *Job `json:"job,omitzero"`

	// OnBase is how the command ended without the work, if it was run so.
	OnBase OnBase `json:"on_base,omitzero"`

	// FailingLine is the line of a failed command's whole output that says what has failed, if one stands out.
	FailingLine string `json:"failing_line,omitzero"`

	// Denied is the line of a failed command's output that tells of a write which confinement may have denied.
	Denied string `json:"denied,omitzero"`

	// TimedOutAfter is the limit at which the command was stopped, if it was.
	TimedOutAfter jsonx.Duration `json:"timed_out_after,omitzero"`
}

// OnBase is how a check ended without the work.
type OnBase string

// The ways in which it can end.
const (
	PassedOnBase OnBase = "passed"
	FailedOnBase OnBase = "failed"
)

// Item is the auditor's finding on one statement.
type Item struct {
	Item int    `json:"item"`
	Met  bool   `json:"met"`
	Why  string `json:"why,omitzero"`

	// The evidence is one or more of these.
	Quote  string  `json:"quote"`
	Check  string  `json:"check,omitzero"` // the command of one that passed
	Absent *Search `json:"absent,omitzero"`
}

// Evidence words all that an item rests on.
func (i Item) Evidence() string {
	evidence := i.Quote
	if i.Check != "" {
		evidence += "\nThis check passed: " + i.Check
	}
	if i.Absent != nil {
		evidence += "\n" + i.Absent.String()
	}
	return strings.TrimSpace(evidence)
}

// Search is one that finds nothing in the files of a commit.
type Search struct {
	Text    string `json:"text,omitzero"`    // Without it, any file is a find.
	Path    string `json:"path,omitzero"`    // a glob
	Changed bool   `json:"changed,omitzero"` // Only the files that the work changes count.
}

func (s Search) String() string {
	words := "There is no file"
	if s.Changed {
		words = "There is no changed file"
	}
	if s.Path != "" {
		words += " matching " + s.Path
	}
	if s.Text != "" {
		words += " that holds: " + s.Text
	}
	return words
}

// VoidAnswer is an auditor's answer that did not count.
type VoidAnswer struct {
	Auditor   string `json:"auditor"`
	Why       string `json:"why"`
	Objection string `json:"objection,omitzero"` // what it held against the work
	Answer    string `json:"answer"`             // its two ends, if it is long
	Log       string `json:"log"`                // the file with all of it
}

// Amendment holds the terms of a task as they were before they were changed.
type Amendment struct {
	At       Time     `json:"at"`
	Agent    Caller   `json:"agent,omitzero"` // who changed them, unless a person did
	Brief    string   `json:"brief"`
	DoneWhen Contract `json:"done_when,omitzero"`
	Protect  []string `json:"protect,omitempty"`
}

// Subject returns what an audit of the run would judge now.
func (t *Task) Subject() Subject {
	s := Subject{Commit: t.Run.Commit, Revision: t.Revision()}
	if t.Kind == Scout {
		s.Report = digest(Spec{Brief: t.Run.Answer})[:12]
	}
	return s
}

// Verdict returns the verdict on the run's present commit and contract. It is empty when
// there has been no audit, when the work or the contract has changed since, or when the work is rejected or discarded.
func (t *Task) Verdict() Verdict {
	if t.Audit != nil && t.Run != nil && !t.Audit.Discarded && t.Audit.Subject == t.Subject() && t.Rejection() == nil {
		return t.Audit.Verdict
	}
	return ""
}
