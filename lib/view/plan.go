package view

import (
	"cmp"
	"slices"
	"time"

	"fleetkit/lib/task"
)

// Branch is a goal, or any part of one down to a single task.
type Branch struct {
	Title    string
	Path     string // its titles from the goal down, which no other branch shares
	Branches []*Branch
	Leaf     *Leaf
	Progress      // in tasks
	Active   bool // an agent is at work in it
	Stuck    bool // something in it is wrong, or is asked of a person
	Pruned   int  // tasks under it that Prune has left out
}

// Leaf is one task of a plan.
type Leaf struct {
	Standing Label
	Run      *Run // unless it has not got one yet, or that has been removed

	task        *task.Task
	given       time.Time
	position    int64
	done, stuck bool
}

// Plans is every task that came from a plan, in the order in which they were given.
type Plans []*Leaf

// Plans lists the tasks of plans: the runs, the escalated tasks with their dependents, and those of the
// removed runs whose goals have any of the others left.
func (f *Fleet) Plans(removed []*Run) (plans Plans) {
	listed := map[string]bool{}
	for _, r := range f.Runs {
		if r.Task.Plan != nil {
			listed[r.Key()] = true
			plans = append(plans, leafOf(r))
		}
	}
	for _, e := range f.escalated {
		if e.Task.Plan != nil {
			plans = append(plans, &Leaf{Standing: routeLabel(e.Task.Route.Status), task: e.Task, given: e.At, stuck: true})
		}
		for _, s := range e.Dependents {
			if s.Task.Plan != nil {
				plans = append(plans, &Leaf{Standing: Label{"waits for " + e.Task.ID, Quiet}, task: s.Task, given: s.At})
			}
		}
	}
	goals := plans.Goals()
	for _, r := range removed {
		// A run that was removed after this fleet was made is in both.
		if slices.Contains(goals, r.Task.Plan.Goal) && !listed[r.Key()] {
			plans = append(plans, leafOf(r))
		}
	}
	slices.SortFunc(plans, func(a, b *Leaf) int {
		return cmp.Or(a.given.Compare(b.given), cmp.Compare(a.position, b.position), cmp.Compare(a.task.ID, b.task.ID))
	})
	return plans
}

func leafOf(r *Run) *Leaf {
	run := r.Task.Run
	leaf := &Leaf{Standing: r.Standing(), task: r.Task, given: run.Created, position: run.Position, done: r.Done()}
	if !run.Removed {
		leaf.Run = r
		leaf.stuck = r.Need != nil && !r.Need.Routine()
	}
	return leaf
}

// Goals lists the goals, oldest first.
func (plans Plans) Goals() (goals []string) {
	for _, leaf := range plans {
		if goal := leaf.task.Plan.Goal; !slices.Contains(goals, goal) {
			goals = append(goals, goal)
		}
	}
	return goals
}

// Phases lists a goal's phases, in the order of the plan.
func (plans Plans) Phases(goal string) (phases []string) {
	for _, leaf := range plans {
		if p := leaf.task.Plan; p.Goal == goal && p.Phase != "" && !slices.Contains(phases, p.Phase) {
			phases = append(phases, p.Phase)
		}
	}
	return phases
}

// Tree returns a goal's tree: all of it, or what is in one phase.
func (plans Plans) Tree(goal, phase string) *Branch {
	root := &Branch{Title: goal, Path: goal}
	known := map[string]*Branch{}
	for _, leaf := range plans {
		t := leaf.task
		p := t.Plan
		otherPhase := phase != "" && p.Phase != phase
		if p.Goal != goal || otherPhase {
			continue
		}
		titles := slices.DeleteFunc([]string{p.Sprint, p.Feature, p.Task, p.Subtask}, func(title string) bool { return title == "" })
		if len(titles) == 0 {
			titles = []string{cmp.Or(p.Phase, Gist(t.Headline()))}
		}
		at, last := root, len(titles)-1
		for _, title := range titles[:last] {
			at.count(leaf)
			path := at.Path + "\n" + title
			if known[path] == nil {
				known[path] = &Branch{Title: title, Path: path}
				at.Branches = append(at.Branches, known[path])
			}
			at = known[path]
		}
		tip := &Branch{Title: titles[last], Path: Join(":", t.Lane, t.ID), Leaf: leaf}
		at.Branches = append(at.Branches, tip)
		at.count(leaf)
		tip.count(leaf)
	}
	return root
}

// Prune leaves about n tasks in a tree: all that are active, then those that are stuck, then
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

func (b *Branch) count(leaf *Leaf) {
	b.Total++
	if leaf.done {
		b.Done++
	}
	b.Active = b.Active || leaf.Standing.Tone == Busy
	b.Stuck = b.Stuck || leaf.stuck
}
