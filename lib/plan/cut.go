package plan

import (
	"slices"
	"strings"

	"fleetkit/lib/fault"
)

// unit is the part of a plan that one run does.
type unit struct {
	node    *Node  // the node that the unit stands for
	phase   string // when the plan is cut by phase
	members []*Node
	needs   []*unit
	closes  []*Node // the larger nodes whose done_when this unit must prove
}

func (u *unit) label() string {
	if u.phase != "" {
		return "phase " + u.phase
	}
	return u.node.label()
}

// cut divides the plan into units, each after those that it needs.
func (p *Plan) cut(level Level) ([]*unit, error) {
	members := membersOf(&p.Node, level)
	before := map[*Node][]*Node{}
	for _, m := range members {
		before[m] = p.before(m, level)
	}
	members, cycle := sorted(members, func(m *Node) []*Node { return before[m] })
	if cycle != nil {
		return nil, fault.Refuse(fault.Cycle, "%s: needs go in a circle: %s; take one of them out", p.name, cycleText(cycle))
	}

	var units []*unit
	unitOf := map[*Node]*unit{}
	for _, m := range members {
		node, phase := owner(m, level)
		i := slices.IndexFunc(units, func(u *unit) bool { return u.node == node && u.phase == phase })
		if i < 0 {
			i = len(units)
			units = append(units, &unit{node: node, phase: phase})
		}
		units[i].members = append(units[i].members, m)
		unitOf[m] = units[i]
		for _, earlier := range before[m] {
			units[i].need(unitOf[earlier])
		}
	}
	units, circle := sorted(units, func(u *unit) []*unit { return u.needs })
	if circle != nil {
		return nil, fault.Refuse(fault.Cycle, "%s: with --handoff %s, units need each other in a circle: %s; choose a finer --handoff", p.name, level, cycleText(circle))
	}

	// What must hold of a larger node is proven by the last unit in it, on top of all the others.
	for n := range p.all {
		if len(n.DoneWhen) == 0 || unitOf[n] != nil || n.level == Subtask {
			continue
		}
		inside := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool {
			return !slices.ContainsFunc(u.members, func(m *Node) bool { return slices.Contains(m.path, n) })
		})
		last := inside[len(inside)-1]
		last.closes = append(last.closes, n)
		for _, u := range inside {
			last.need(u)
		}
	}
	return units, nil
}

func (u *unit) need(other *unit) {
	if other != u && !slices.Contains(u.needs, other) {
		u.needs = append(u.needs, other)
	}
}

// membersOf returns the nodes at or under n that are given to a worker one at a time: tasks,
// or their subtasks when a unit is a task or less.
func membersOf(n *Node, level Level) (members []*Node) {
	wholeTasks := level.above(Task)
	if wholeTasks && n.level == Subtask {
		return []*Node{n.path[len(n.path)-2]}
	}
	isWholeTask := wholeTasks && n.level == Task
	if isWholeTask || len(n.children) == 0 {
		return []*Node{n}
	}
	for _, child := range n.children {
		members = append(members, membersOf(child, level)...)
	}
	return members
}

// before returns the members that must be done before m. Subtasks go in the order written.
func (p *Plan) before(m *Node, level Level) (earlier []*Node) {
	for _, n := range slices.Concat(m.path, m.children) {
		for _, id := range n.Needs {
			// A subtask may name its sibling, which is no cycle when both are inside m.
			if need := p.ids[id]; !slices.Contains(m.children, need) {
				earlier = append(earlier, membersOf(need, level)...)
			}
		}
	}
	if m.level == Subtask {
		siblings := m.path[len(m.path)-2].children
		if i := slices.Index(siblings, m); i > 0 {
			earlier = append(earlier, siblings[i-1])
		}
	}
	return earlier
}

// owner says which unit a member is in. Where a branch skips the level, the next one down serves.
func owner(m *Node, level Level) (node *Node, phase string) {
	if level == Phase {
		level, phase = Goal, m.Phase
	}
	for _, n := range m.path {
		if !n.level.above(level) {
			return n, phase
		}
	}
	return m, phase
}

// sorted orders items so that each comes after what it needs, and otherwise as they were.
// If that cannot be done, it returns a cycle.
func sorted[T comparable](items []T, needs func(T) []T) (order, cycle []T) {
	done := map[T]bool{}
	var visit func(item T, path []T) []T
	visit = func(item T, path []T) []T {
		if done[item] {
			return nil
		}
		if i := slices.Index(path, item); i >= 0 {
			return append(path[i:], item)
		}
		for _, need := range needs(item) {
			if cycle := visit(need, append(path, item)); cycle != nil {
				return cycle
			}
		}
		done[item] = true
		order = append(order, item)
		return nil
	}
	for _, item := range items {
		if cycle := visit(item, nil); cycle != nil {
			return nil, cycle
		}
	}
	return order, nil
}

func cycleText[T interface{ label() string }](items []T) string {
	labels := make([]string, len(items))
	for i, item := range items {
		labels[i] = item.label()
	}
	return strings.Join(labels, " -> ")
}
