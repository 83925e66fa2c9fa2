package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/checkout"
	"fleetkit/lib/escalation"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

const (
	statColumns = 68
	statFiles   = 12
)

// facts is a list that leaves out what is empty.
type facts []view.Fact

func (f *facts) add(name string, tone view.Tone, lines ...string) {
	if text := strings.TrimSpace(view.Join("\n", lines...)); text != "" {
		*f = append(*f, view.Fact{Name: name, Label: view.Label{Text: text, Tone: tone}})
	}
}

// Facts returns what there is to weigh of an item that has a Need, with the warnings first. A text may
// have several lines, and is not yet safe for a terminal.
func (d *Desk) Facts(item Item) []view.Fact {
	var f facts
	f.add("why", "", item.Need.Reason)
	f.add("holds up", view.Warn, strings.Join(item.Need.HoldsUp, ", "))
	if item.Run == nil {
		d.addEscalated(&f, item.ID)
		return f
	}
	r := item.Run
	t := r.Task
	if r.Verdict.Text != "" {
		f.addWarnings(t.Audit, t.Run.Unresolved())
	}
	f.add("unresolved", view.Warn, t.Run.Unresolved())
	f.add("size", "", d.size(r))
	f.add("cost", "", cost(r))
	if r.Verdict.Text != "" {
		f.addEvidence(r)
	}
	f.add("task", view.Quiet, t.FullBrief())
	if t.Kind == task.Scout {
		f.add("report", "", t.Run.Answer)
	} else if summary := t.Run.Summary; summary != nil {
		f.add("worker", view.Quiet, summary.Outcome)
	}
	return f
}

func cost(r *view.Run) string {
	var tokens string
	if r.Tokens != "" {
		tokens = r.Tokens + " tokens"
	}
	return view.Join(" · ", cmp.Or(r.Cost, "not reported"), tokens, r.Model.Label().Text)
}

func (d *Desk) addEscalated(f *facts, id string) {
	e, err := escalation.Find(d.Queue.Home, id)
	if err != nil {
		f.add("task", view.Bad, err.Error())
	}
	if e == nil {
		return
	}
	model := "the default"
	if chain := e.Task.Route.Chain; len(chain) > 0 {
		model = chain[0].String()
	}
	f.add("task", "", e.Task.Terms())
	f.add("starts on", "", model)
	f.add("starts in", "", e.Dir)
	var flags []string
	for _, flag := range e.Flags {
		if strings.ContainsAny(flag, " \t\n") {
			flag = strconv.Quote(flag)
		}
		flags = append(flags, flag)
	}
	f.add("with", "", strings.Join(flags, " "))
}

// addWarnings leaves out the flag that only repeats what is unresolved.
func (f *facts) addWarnings(a *task.Audit, unresolved string) {
	var flags, flaky []string
	for _, flag := range a.Flags {
		if unresolved == "" || flag.Detail != unresolved {
			flags = append(flags, flag.String())
		}
	}
	for _, check := range a.Checks {
		if check.Flaky {
			flaky = append(flaky, check.Run)
		}
	}
	f.add("flags", view.Warn, flags...)
	f.add("flaky", view.Warn, flaky...)
}

func (f *facts) addEvidence(r *view.Run) {
	a := r.Task.Audit
	verdict := r.History()[0]
	f.add("audit", verdict.Tone, verdict.Text)
	for _, check := range slices.Concat(a.Checks, r.Task.Run.LandChecks) {
		if check.Exit == 0 {
			f.add("check", "", "passed: "+check.Run)
		} else {
			f.add("check", view.Bad, fmt.Sprintf("exit %d: %s", check.Exit, check.Run), checkout.Gist(check))
		}
	}
	for _, finding := range verdict.Findings {
		f.add(finding.Met.Text, "", view.Gist(finding.Statement), finding.Why, quoted(finding.Quote))
	}
	f.add("to fix", "", a.Fixes...)
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "> " + strings.ReplaceAll(text, "\n", "\n> ")
}

// size is git's summary of a run's commits, with the totals first. That of a lane's run is on the lane.
func (d *Desk) size(r *view.Run) string {
	run := r.Task.Run
	if r.Remote || run.Commit == "" || r.Task.Kind == task.Scout {
		return ""
	}
	change := [2]string{run.BaseCommit, run.Commit}
	if size, known := d.sizes[change]; known {
		return size
	}
	stat, err := git.At(run.Repo).Stat(run.BaseCommit, run.Commit, statColumns, statFiles)
	if err != nil {
		stat = err.Error()
	}
	lines := strings.Split(cmp.Or(strings.TrimSpace(stat), "no file changed"), "\n")
	last := len(lines) - 1
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	size := strings.Join(slices.Concat(lines[last:], lines[:last]), "\n")
	d.sizes[change] = size
	return size
}
