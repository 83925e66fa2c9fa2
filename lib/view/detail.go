package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"fleetkit/lib/task"
)

// Fact is one named thing about a run.
type Fact struct {
	Name string
	Label
}

// Facts lists what is known of a run, for a view of it alone.
func (r *Run) Facts() []Fact {
	t := r.Task
	var doing, place, landed, loop string
	if r.Need == nil {
		doing = r.Doing
	}
	if p := t.Plan; p != nil {
		place = Join(" › ", p.Goal, p.Sprint, p.Feature, p.Task, p.Subtask)
	}
	if t.IsLanded() {
		landed = Short(t.Landed.Commit) + " on " + cmp.Or(t.Landed.Pushed, t.Landed.Into)
		landed = Join("; ", append([]string{landed}, t.Landed.Notes...)...)
	}
	if t.IsReverted() {
		landed += "; reverted by " + Short(t.Landed.Reverted.Commit)
	}
	if state := t.Run.Loop; state != nil {
		loop = Count(len(state.History), "iteration")
		if state.Best != nil {
			loop += ", best " + Number(*state.Best)
		}
		loop = Join(", stopped: ", loop, state.Stopped)
	}
	text := func(name, value string) Fact { return Fact{name, Label{Text: value}} }
	return slices.DeleteFunc([]Fact{
		text("doing", doing), text("labels", Gist(Join(", ", t.Labels()...))), text("lane", r.Lane),
		text("role", r.Role), {"model", r.Model.Label()}, text("asked for", r.Model.Asked),
		text("turns", r.Turns), text("tokens", r.Tokens), text("cost", r.Cost), {"context", r.Context.Label()},
		text("milestones", r.Milestones.String()), text("loop", loop), text("plan", place),
		text("branch", Join(" at ", t.Run.Branch, Short(t.Run.Commit))), text("landed", landed),
		text("worktree", tilde(t.Run.Worktree)), text("confined", string(t.Run.Confined)),
		text("spawned by", string(t.Run.SpawnedBy)), text("generation", Short(t.Run.Generation)),
	}, func(f Fact) bool { return f.Text == "" })
}

// Number words a loop's measurement.
func Number(v float64) string { return strconv.FormatFloat(v, 'g', 7, 64) }

// Rounds words each round of the run's audit, the latest first: the verdict, on what, and by whom.
func (r *Run) Rounds() []Fact {
	latest := r.Task.Audit
	if latest == nil {
		return nil
	}
	all := []Fact{round(latest)}
	if r.Verdict.Text == "" {
		all[0].Label = Label{all[0].Text + "; void, as the work or the contract has changed since", Quiet}
	}
	for _, a := range slices.Backward(latest.Earlier) {
		earlier := round(&a)
		earlier.Label = Label{Join(": ", earlier.Text, Gist(a.Reason)), Quiet}
		all = append(all, earlier)
	}
	return all
}

func round(a *task.Audit) Fact {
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
	Met              Label
	Statement, Quote string
}

// Findings lists the evidence of the run's audit, which it must have.
func (r *Run) Findings() []Finding {
	t := r.Task
	statements := t.Contract().Statements()
	if statements == nil {
		statements = []string{r.Title}
	}
	var all []Finding
	for _, item := range t.Audit.Items {
		f := Finding{Met: Label{"not met", Bad}, Quote: item.Evidence()}
		if item.Met {
			f.Met = Label{"met", Good}
		}
		if t.Audit.Revision == t.Revision() && 1 <= item.Item && item.Item <= len(statements) {
			f.Statement = statements[item.Item-1]
		}
		f.Statement = cmp.Or(f.Statement, fmt.Sprint("statement ", item.Item))
		all = append(all, f)
	}
	return all
}
