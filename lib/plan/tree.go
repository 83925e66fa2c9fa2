// Package plan cuts a tree of goals, sprints, features, tasks and subtasks into the tasks that
// are run.
//
// It is pure: the same plan and level give the same tasks. At every level, each task comes after
// those that it needs, no done_when clause is lost, and no work gets an easier tier than it asks for.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Level is a depth in the tree, or a way to cut it.
type Level string

// The levels. Off and Phase are only ways to cut.
const (
	Off     Level = "off"
	Goal    Level = "goal"
	Phase   Level = "phase"
	Sprint  Level = "sprint"
	Feature Level = "feature"
	Task    Level = "task"
	Subtask Level = "subtask"
)

var levels = []Level{Off, Goal, Phase, Sprint, Feature, Task, Subtask}

// UnmarshalText accepts the levels.
func (l *Level) UnmarshalText(text []byte) error { return jsonx.OneOf(l, text, levels...) }

func (l Level) above(other Level) bool { return slices.Index(levels, l) < slices.Index(levels, other) }

// holds reports whether a node at this level may have a child at the other. Levels may be
// skipped, except that a subtask belongs to a task.
func (l Level) holds(child Level) bool {
	if child == Subtask {
		return l == Task
	}
	return l.above(child)
}

// Plan is a plan file. Without goals, it is itself the one goal.
type Plan struct {
	Schema   string       `json:"$schema"`
	Version  int          `json:"version"`
	Defaults jsonx.Object `json:"defaults"` // task fields that every unit gets
	Node

	name string
	ids  map[string]*Node
}

// Node is one piece of a plan. Its difficulty, phase and needs hold for all that is under it.
type Node struct {
	ID         string             `json:"id"`
	Title      string             `json:"title"`
	Brief      string             `json:"brief"`
	Difficulty model.Tier         `json:"difficulty"`
	Phase      string             `json:"phase"`
	Needs      jsonx.List[string] `json:"needs"`
	DoneWhen   task.Contract      `json:"done_when"`

	Goals    []Node `json:"goals"`
	Sprints  []Node `json:"sprints"`
	Features []Node `json:"features"`
	Tasks    []Node `json:"tasks"`
	Subtasks []Node `json:"subtasks"`

	level    Level
	path     []*Node // from the root down to this node
	children []*Node
}

// Read reads and validates a plan file.
func Read(path string) (*Plan, error) {
	data, err := jsonx.ReadFile(path, jsonx.MaxTask)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Read for a file's bytes.
func Parse(name string, data []byte) (*Plan, error) {
	p := &Plan{name: name, ids: map[string]*Node{}}
	if err := jsonx.Decode(name, data, p, jsonx.Strict); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, fault.Refuse(fault.BadPlan, "%s: %v", name, err)
	}
	return p, nil
}

func (p *Plan) validate() error {
	if p.Version > 1 {
		return errors.New("this release reads version 1 only; upgrade fleetkit")
	}
	for _, key := range []string{"id", "brief", "done_when", "needs", "milestones", "difficulty", "plan"} {
		if p.Defaults.Get(key) != nil {
			return fmt.Errorf("defaults has %q, which comes from the tree; move it to a node", key)
		}
	}
	root := Goal
	if len(p.Goals) > 0 {
		root = Off
		p.Title = cmp.Or(p.Title, "The plan")
	}
	if err := p.link(&p.Node, root, nil, "the plan"); err != nil {
		return err
	}
	for n := range p.all {
		for _, id := range n.Needs {
			if p.ids[id] == nil {
				return fmt.Errorf("%q needs %q, which is the id of nothing in the plan (nearest: %s)",
					n.Title, id, cmp.Or(strings.Join(fault.Nearest(id, slices.Collect(maps.Keys(p.ids)), 1), ""), "no node has an id"))
			}
		}
	}
	return nil
}

// link validates a node and all that is under it, and fills in their levels, paths and children.
func (p *Plan) link(n *Node, level Level, above []*Node, where string) error {
	n.level = level
	n.path = append(slices.Clone(above), n)
	if strings.TrimSpace(n.Title) == "" {
		return fmt.Errorf(`%s has no "title"; give it one`, where)
	}
	if n.ID != "" {
		if err := task.CheckID(n.ID); err != nil {
			return err
		}
		if other := p.ids[n.ID]; other != nil {
			return fmt.Errorf("%q and %q both have the id %q; change one", other.Title, n.Title, n.ID)
		}
		p.ids[n.ID] = n
	}
	for _, group := range []struct {
		level Level
		nodes []Node
	}{{Goal, n.Goals}, {Sprint, n.Sprints}, {Feature, n.Features}, {Task, n.Tasks}, {Subtask, n.Subtasks}} {
		for i := range group.nodes {
			if !level.holds(group.level) {
				return fmt.Errorf("the %s %q cannot hold %ss; the order is goals, sprints, features, tasks, subtasks", level, n.Title, group.level)
			}
			child := &group.nodes[i]
			child.Difficulty = cmp.Or(child.Difficulty, n.Difficulty)
			child.Phase = cmp.Or(child.Phase, n.Phase)
			if err := p.link(child, group.level, n.path, fmt.Sprintf("%s %d of %q", group.level, i+1, n.Title)); err != nil {
				return err
			}
			n.children = append(n.children, child)
		}
	}
	if len(n.children) == 0 && level.above(Task) {
		return fmt.Errorf("the %s %q holds no tasks; add some, or take it out", level, n.Title)
	}
	return nil
}

// all yields a node and all that is under it, in the order of the file.
func (n *Node) all(yield func(*Node) bool) { n.walk(yield) }

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// label names a node in a message.
func (n *Node) label() string { return cmp.Or(n.ID, fmt.Sprintf("%q", n.Title)) }
