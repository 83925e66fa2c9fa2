package task

import (
	"cmp"
	"errors"
	"strings"

	"fleetkit/lib/jsonx"
)

// Place is where a unit of a plan stands in its tree: the titles from the root down to it.
type Place struct {
	Goal    string `json:"goal,omitzero"`
	Sprint  string `json:"sprint,omitzero"`
	Feature string `json:"feature,omitzero"`
	Task    string `json:"task,omitzero"`
	Subtask string `json:"subtask,omitzero"`
	Phase   string `json:"phase,omitzero"`
}

// Progress is how one milestone stands.
type Progress struct {
	Title string         `json:"title"`
	State MilestoneState `json:"state"`
	Tries int            `json:"tries,omitzero"` // how often its failed checks went back to the worker
}

// MilestoneState is where a milestone stands.
type MilestoneState string

// The states of a milestone.
const (
	MilestonePending MilestoneState = "pending"
	MilestoneWorking MilestoneState = "working"
	MilestoneDone    MilestoneState = "done"
	MilestoneFailed  MilestoneState = "failed"
)

// Loop repeats a task's brief, keeping only the turns that improve a number.
type Loop struct {
	Measure   string    `json:"measure,omitzero"` // Without a measure, every change is kept.
	Direction Direction `json:"direction,omitzero"`
	Max       int       `json:"max,omitzero"`
	Plateau   int       `json:"plateau,omitzero"`
}

// Limits returns the most turns, and the most in a row that may bring no improvement.
func (l *Loop) Limits() (turns, plateau int) { return cmp.Or(l.Max, 50), cmp.Or(l.Plateau, 5) }

func (l *Loop) validate(s *Spec) error {
	switch {
	case l == nil:
	case l.Max < 0 || l.Plateau < 0:
		return errors.New("loop: max and plateau cannot be negative; leave them out for 50 and 5")
	case (strings.TrimSpace(l.Measure) == "") != (l.Direction == ""):
		return errors.New(`loop: "measure" and "direction" ("min" or "max") go together; give both or neither`)
	case len(s.Milestones) > 0 || s.Kind == Scout:
		return errors.New("loop: a scout, or a task with milestones, cannot loop; split it into two tasks")
	}
	return nil
}

// Direction says which way a loop's number is better.
type Direction string

// The directions.
const (
	Min Direction = "min"
	Max Direction = "max"
)

// UnmarshalText accepts the two directions.
func (d *Direction) UnmarshalText(text []byte) error { return jsonx.OneOf(d, text, Min, Max) }

// LoopState is how a loop stands.
type LoopState struct {
	Start      *float64    `json:"start,omitzero"` // the number at the base commit
	Best       *float64    `json:"best,omitzero"`
	BestCommit string      `json:"best_commit"`
	Stopped    string      `json:"stopped,omitzero"` // plateau, max, budget or no-number
	History    []Iteration `json:"history"`
}

// Iteration is one turn of a loop.
type Iteration struct {
	N      int      `json:"n"`
	Value  *float64 `json:"value,omitzero"`
	Commit string   `json:"commit"`
	Kept   bool     `json:"kept"`
}
