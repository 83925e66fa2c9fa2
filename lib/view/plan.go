package view

import (
	"cmp"
	"slices"

	"fleetkit/lib/task"
)

// Branch is a goal, or any part of one down to a single run.
type Branch struct {
	Title    string
	Path     string // its titles from the goal down, which no other branch shares
	Branches []*Branch
	Run      *Run // of a leaf
	Progress      // in runs
	Active   bool // an agent is at work in it
	Stuck    bool // a person is needed in it
	Pruned   int  // runs under it that Prune has left out
}

// Goals lists the goals of the runs that came from plans, oldest first.
func (f *Fleet) Goals() []string {
	return distinct(f.planned(), func(p *task.Place) string { return p.Goal })
}

// Phases lists a goal's phases, in the order of the plan.
func (f *Fleet) Phases(goal string) []string {
	runs := slices.DeleteFunc(f.planned(), func(r *Run) bool { return r.Task.Plan.Goal != goal || r.Task.Plan.Phase == "" })
	return distinct(runs, func(p *task.Place) string { return p.Phase })
}

// Plan returns a goal's tree: all of it, or what is in one phase.
func (f *Fleet) Plan(goal, phase string) *Branch {
	root, known := &Branch{Title: goal, Path: goal}, map[string]*Branch{}
	for _, r := range f.planned() {
		p := r.Task.Plan
		otherPhase := phase != "" && p.Phase != phase
		if p.Goal != goal || otherPhase {
			continue
		}
		titles := slices.DeleteFunc([]string{p.Sprint, p.Feature, p.Task, p.Subtask}, func(title string) bool { return title == "" })
		if len(titles) == 0 {
			titles = []string{cmp.Or(p.Phase, r.Title)}
		}
		at, last := root, len(titles)-1
		for _, title := range titles[:last] {
			at.count(r)
			path := at.Path + "\n" + title
			if known[path] == nil {
				known[path] = &Branch{Title: title, Path: path}
				at.Branches = append(at.Branches, known[path])
			}
			at = known[path]
		}
		leaf := &Branch{Title: titles[last], Path: r.Key(), Run: r}
		at.Branches = append(at.Branches, leaf)
		at.count(r)
		leaf.count(r)
	}
	return root
}

// Prune leaves about n runs in a tree: all that are active, then those that are stuck, then
// those still to do.
func (b *Branch) Prune(n int) {
	if b.Total <= n {
		return
	}
	var kept []*Branch
	room := n
	for _, wanted := range []func(*Branch) bool{
		func(c *Branch) bool { return c.Active },
		func(c *Branch) bool { return room > 0 && c.Stuck },
		func(c *Branch) bool { return room > 0 && c.Done < c.Total },
		func(*Branch) bool { return room > 0 },
	} {
		for _, c := range b.Branches {
			if wanted(c) && !slices.Contains(kept, c) {
				share := max(1, n*c.Total/b.Total)
				c.Prune(share)
				kept, room = append(kept, c), room-share
			}
		}
	}
	b.Pruned = b.Total
	for _, c := range kept {
		b.Pruned -= c.Total
	}
	b.Branches = slices.DeleteFunc(b.Branches, func(c *Branch) bool { return !slices.Contains(kept, c) })
}

func (b *Branch) count(r *Run) {
	b.Total++
	if r.Done() {
		b.Done++
	}
	b.Active, b.Stuck = b.Active || r.State.Tone == Busy, b.Stuck || r.Need != nil
}

// planned returns the runs that came from plans, in the order in which they were given.
func (f *Fleet) planned() []*Run {
	runs := slices.DeleteFunc(slices.Clone(f.Runs), func(r *Run) bool { return r.Task.Plan == nil })
	slices.SortFunc(runs, func(a, b *Run) int {
		x, y := a.Task.Run, b.Task.Run
		return cmp.Or(x.Created.Compare(y.Created), cmp.Compare(x.Position, y.Position), cmp.Compare(a.ID, b.ID))
	})
	return runs
}

func distinct(runs []*Run, of func(*task.Place) string) []string {
	var all []string
	for _, r := range runs {
		if title := of(r.Task.Plan); !slices.Contains(all, title) {
			all = append(all, title)
		}
	}
	return all
}

// Step is a milestone.
type Step struct {
	Title string
	State Label
	Tries int
}

var stepTones = map[task.MilestoneState]Tone{
	task.MilestonePending: Quiet, task.MilestoneWorking: Busy, task.MilestoneDone: Good, task.MilestoneFailed: Bad,
}

// Steps lists the run's milestones, including those that it has yet to be given.
func (r *Run) Steps() []Step {
	steps := make([]Step, len(r.Task.Milestones))
	for i, m := range r.Task.Milestones {
		steps[i] = Step{Title: m.Title, State: Label{string(task.MilestonePending), Quiet}}
		if i < len(r.Task.Run.Milestones) {
			p := r.Task.Run.Milestones[i]
			steps[i].State, steps[i].Tries = Label{string(p.State), stepTones[p.State]}, p.Tries
		}
	}
	return steps
}

func milestones(t *task.Task) Progress {
	p := Progress{Total: len(t.Milestones)}
	for _, m := range t.Run.Milestones {
		if m.State == task.MilestoneDone {
			p.Done++
		}
	}
	return p
}
