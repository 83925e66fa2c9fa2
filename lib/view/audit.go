package view

import (
	"cmp"
	"fmt"
	"slices"

	"fleetkit/lib/task"
)

// Round is one round of a run's audit.
type Round struct {
	Fact     // the verdict, on what, and by whom
	Audit    *task.Audit
	Findings []Finding
}

// History lists the rounds of the run's audit, the latest first.
func (r *Run) History() []Round {
	latest := r.Task.Audit
	if latest == nil {
		return nil
	}
	all := []Round{{verdictOf(latest), latest, r.findings(latest)}}
	switch {
	case r.Task.Rejection() != nil:
		all[0].Label = Label{all[0].Text + "; void, as the work is rejected", Quiet}
	case r.Verdict.Text == "":
		all[0].Label = Label{all[0].Text + "; void, as the work or the contract has changed since", Quiet}
	}
	for _, a := range slices.Backward(latest.Earlier) {
		all = append(all, Round{verdictOf(&a), &a, r.findings(&a)})
	}
	return all
}

// Rounds words each round in a line. That of an earlier one has its reason too.
func (r *Run) Rounds() (lines []Fact) {
	for i, round := range r.History() {
		if i > 0 {
			round.Label = Label{Join(": ", round.Text, round.Audit.Reason), Quiet}
		}
		lines = append(lines, round.Fact)
	}
	return lines
}

func verdictOf(a *task.Audit) Fact {
	l := VerdictLabel(a.Verdict)
	l.Text += " at " + Short(a.Commit)
	switch {
	case a.Overruled:
		l.Text += " by " + a.Agent.Words()
	case a.ChecksOnly:
		l.Text += " by its checks alone"
	case a.Auditor != nil && a.Independent != nil && !*a.Independent:
		l.Text += " by " + a.Auditor.String() + ", which also did the work"
	case a.Auditor != nil:
		l.Text += " by " + a.Auditor.String()
	}
	return Fact{fmt.Sprint("round ", a.Round), l}
}

// CheckLabel words the outcome of a check.
func CheckLabel(c task.Check) Label {
	switch {
	case c.Exit != 0:
		return Label{fmt.Sprint("exit ", c.Exit), Bad}
	case c.Flaky:
		return Label{"flaky", Warn}
	}
	return Label{"passed", Good}
}

// Finding is what the auditor found of one statement.
type Finding struct {
	Met                   Label
	Statement, Why, Quote string
}

// Findings lists the evidence of the run's latest audit, which it must have.
func (r *Run) Findings() []Finding { return r.findings(r.Task.Audit) }

func (r *Run) findings(a *task.Audit) (all []Finding) {
	t := r.Task
	statements := t.Statements()
	for _, item := range a.Items {
		f := Finding{Met: Label{"not met", Bad}, Why: item.Why, Quote: item.Evidence()}
		if item.Met {
			f.Met = Label{"met", Good}
		}
		if a.Revision == t.Revision() && 1 <= item.Item && item.Item <= len(statements) {
			f.Statement = clip(statements[item.Item-1], maxLineBytes)
		}
		f.Statement = cmp.Or(f.Statement, fmt.Sprint("statement ", item.Item))
		all = append(all, f)
	}
	return all
}
