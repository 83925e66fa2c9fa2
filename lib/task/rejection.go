package task

import (
	"slices"
	"strings"

	"fleetkit/lib/fault"
)

// Rejection is a "no" to a run's work, given by control reject. It is bound to the work alone, so
// neither an amendment nor another audit lifts it.
type Rejection struct {
	At     Time   `json:"at"`
	Reason string `json:"reason"`
	Agent  Caller `json:"agent,omitzero"` // who gave it, unless a person did

	Commit string `json:"commit"`
	Report string `json:"report,omitzero"` // as in Subject
	Diff   string `json:"diff,omitzero"`   // as in Audit, if the work had one

	Rework    bool `json:"rework,omitzero"`    // The worker was told to meet the reason, and auditors judge that.
	Withdrawn bool `json:"withdrawn,omitzero"` // The work has been approved by control approve since.
}

// NewRejection returns a rejection of the run's present work.
func (t *Task) NewRejection(reason string, by Caller) Rejection {
	work := t.Subject()
	return Rejection{At: Now(), Reason: reason, Agent: by, Commit: work.Commit, Report: work.Report, Diff: t.auditedDiff()}
}

// auditedDiff is the hash of the run's present change, if an audit has read that.
func (t *Task) auditedDiff() string {
	if t.Audit == nil || t.Audit.Commit != t.Run.Commit {
		return ""
	}
	return t.Audit.Diff
}

// Rejection returns the latest that stands against the run's present work, or nil. A new commit
// counts as the same work once an audit has found that it makes the same change.
func (t *Task) Rejection() *Rejection {
	for i, r := range slices.Backward(t.Run.Rejections) {
		sameChange := r.Commit == t.Run.Commit || (r.Diff != "" && r.Diff == t.auditedDiff())
		if sameChange && !r.Withdrawn && r.Report == t.Subject().Report {
			return &t.Run.Rejections[i]
		}
	}
	return nil
}

// RejectionError says that the run's present work is rejected, or is nil.
func (t *Task) RejectionError() error {
	r := t.Rejection()
	if r == nil || t.IsLanded() {
		return nil
	}
	said := strings.TrimSuffix(r.String(), ".") // Our own words follow the reason.
	return fault.Fail(fault.Rejected, "%s; control reject --rework has the worker change it, and control approve takes the rejection back", said)
}

func (r Rejection) String() string { return "was rejected by " + r.Agent.Words() + ": " + r.Reason }

// Demands returns the reasons for which the work was rejected and sent back, each once.
func (r *Run) Demands() (reasons []string) {
	for _, rejection := range r.Rejections {
		if rejection.Rework && !rejection.Withdrawn && !slices.Contains(reasons, rejection.Reason) {
			reasons = append(reasons, rejection.Reason)
		}
	}
	return reasons
}

// Statements returns what an auditor is to judge: the contract's statements, or else the brief, and
// then each reason for which the work was sent back.
func (t *Task) Statements() []string {
	statements := t.Contract().Statements()
	if len(statements) == 0 {
		statements = []string{t.Brief}
	}
	if t.Run == nil {
		return statements
	}
	for _, reason := range t.Run.Demands() {
		statements = append(statements, "The work now meets this objection, for which an earlier version was rejected: "+reason)
	}
	return statements
}
