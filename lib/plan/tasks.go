package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Cut is a plan divided at one level.
type Cut struct {
	Tasks []*task.Task // each after those that it needs
	Costs []string     // for a person: what runs on a harder tier than it asks for
}

// Cut makes a task of each unit at a level, which is the value of --handoff.
func (p *Plan) Cut(level Level) (Cut, error) {
	units, err := p.cut(level)
	if err != nil {
		return Cut{}, err
	}
	var cut Cut
	ids := map[*unit]string{}
	taken := map[string]bool{}
	for _, u := range units {
		spec := u.spec()
		for _, need := range u.needs {
			spec.Needs = append(spec.Needs, ids[need])
		}
		t, err := p.task(spec)
		if err != nil {
			return Cut{}, fault.Refuse(fault.BadPlan, "%s: %s: %v", p.name, u.label(), err)
		}
		if taken[t.ID] {
			return Cut{}, fault.Refuse(fault.BadPlan, "%s: %s stands twice; take one out, or give each an id", p.name, u.label())
		}
		ids[u] = t.ID
		taken[t.ID] = true
		cut.Tasks = append(cut.Tasks, t)
		cut.Costs = append(cut.Costs, u.costs(t)...)
	}
	return cut, nil
}

func (p *Plan) task(spec task.Spec) (*task.Task, error) {
	t, err := task.New(spec)
	for _, m := range p.Defaults {
		if err == nil {
			err = t.Set(m.Name, m.Value)
		}
	}
	if err != nil {
		return nil, err
	}
	return t, t.Admit()
}

func (u *unit) spec() task.Spec {
	spec := task.Spec{Brief: u.brief(), Difficulty: u.tier(), Plan: u.place()}
	if u.phase == "" {
		spec.ID = u.node.ID
	}
	if len(u.members) == 1 && u.members[0] == u.node {
		spec.DoneWhen = contract(u.node)
	} else {
		for _, m := range u.members {
			spec.Milestones = append(spec.Milestones, task.Milestone{Title: m.Title, Brief: u.memberBrief(m), DoneWhen: contract(m)})
		}
	}
	for _, n := range u.closes {
		spec.DoneWhen = append(spec.DoneWhen, n.DoneWhen...)
	}
	return spec
}

// contract is what must hold of a member, with the subtasks that are folded into it.
func contract(m *Node) (c task.Contract) {
	for n := range m.all {
		c = append(c, n.DoneWhen...)
	}
	return c
}

func (u *unit) brief() string {
	title := u.node.Title
	if u.phase != "" {
		title += ": " + u.phase
	}
	parts := []string{title, u.node.Brief}
	if u.members[0] == u.node {
		parts = append(parts, steps(u.node))
	}
	if above := u.node.path[:len(u.node.path)-1]; len(above) > 0 {
		parts = append(parts, "This is one part of a larger plan; other agents do the rest.\n"+context(above))
	}
	return paragraphs(parts...)
}

func (u *unit) memberBrief(m *Node) string {
	between := m.path[len(u.node.path) : len(m.path)-1]
	return paragraphs(m.Brief, steps(m), context(between))
}

func context(nodes []*Node) string {
	var lines []string
	for _, n := range nodes {
		if n.level != Off || n.Brief != "" {
			lines = append(lines, fmt.Sprintf("- The %s: %s", strings.Replace(string(n.level), string(Off), "whole", 1), line(n)))
		}
	}
	return strings.Join(lines, "\n")
}

func steps(m *Node) string {
	var lines []string
	for i, n := range m.children {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, line(n)))
	}
	return strings.Join(lines, "\n")
}

func line(n *Node) string { return strings.TrimSuffix(n.Title+". "+n.Brief, ". ") }

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
}

func (u *unit) place() *task.Place {
	place := &task.Place{Phase: u.members[0].Phase}
	if slices.ContainsFunc(u.members, func(m *Node) bool { return m.Phase != place.Phase }) {
		place.Phase = u.node.Phase
	}
	titles := map[Level]*string{Goal: &place.Goal, Sprint: &place.Sprint, Feature: &place.Feature, Task: &place.Task, Subtask: &place.Subtask}
	for _, n := range u.node.path {
		*cmp.Or(titles[n.level], &place.Goal) = n.Title
	}
	return place
}

// hardness orders the tiers. Work with no difficulty ranks above easy work, so that it does not go
// to the cheapest models just because the rest of its unit is easy.
var hardness = []model.Tier{model.Easy, "", model.Moderate, model.Difficult}

func hardest(nodes ...*Node) model.Tier {
	rank := 0
	for _, top := range nodes {
		for n := range top.all {
			if len(n.children) == 0 {
				rank = max(rank, slices.Index(hardness, n.Difficulty))
			}
		}
	}
	return hardness[rank]
}

func (u *unit) tier() model.Tier { return hardest(u.members...) }

func (u *unit) costs(t *task.Task) (costs []string) {
	for _, tier := range model.Tiers {
		var names []string
		for _, m := range u.members {
			if hardest(m) == tier && tier != t.Difficulty {
				names = append(names, m.label())
			}
		}
		who := fmt.Sprintf("these %d %s tasks run", len(names), tier)
		if len(names) == 1 {
			who = fmt.Sprintf("this %s task runs", tier)
		}
		if len(names) > 0 {
			costs = append(costs, fmt.Sprintf("%s: %s on the %s tier: %s", t.ID, who, cmp.Or(t.Difficulty, "default"), strings.Join(names, ", ")))
		}
	}
	return costs
}
