package view

import (
	"cmp"
	"slices"
	"strconv"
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
	facts := slices.DeleteFunc([]Fact{
		text("doing", doing), text("labels", Gist(Join(", ", t.Labels()...))), text("lane", r.Lane),
		text("role", r.Role), {"model", r.Model.Label()}, text("asked for", r.Model.Asked),
		text("turns", r.Turns), text("tokens", r.Tokens), text("cost", r.Cost), {"context", r.Context.Label()},
		text("milestones", r.Milestones.String()), text("loop", loop), text("plan", place),
		text("branch", Join(" at ", t.Run.Branch, Short(t.Run.Commit))), text("landed", landed),
		text("worktree", tilde(t.Run.Worktree)), text("confined", string(t.Run.Confined)),
		text("spawned by", string(t.Run.SpawnedBy)), text("generation", Short(t.Run.Generation)),
	}, func(f Fact) bool { return f.Text == "" })
	return append(facts, ladderFacts(t)...)
}

// Number words a loop's measurement.
func Number(v float64) string { return strconv.FormatFloat(v, 'g', 7, 64) }
