package push

import (
	"slices"

	"fleetkit/lib/fault"
)

// Report is what became of a pack on one lane.
type Report struct {
	Lane       string       `json:"lane"`
	Generation string       `json:"generation"` // the lane's afterwards; empty when that is not known
	Items      []Item       `json:"items"`
	Told       []string     `json:"told,omitempty"` // the runs that were told what changed
	Error      *fault.Error `json:"error,omitzero"` // the worst of the lane's own faults
}

// Item is what became of one file.
type Item struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	Reason string `json:"reason,omitzero"`
}

// Result is an item's outcome.
type Result string

// The results.
const (
	Pushed    Result = "pushed"
	Unchanged Result = "unchanged"
	Removed   Result = "removed"
	Withheld  Result = "withheld"
	Failed    Result = "error"
)

// Changed reports whether the lane's file was written or removed, or in a dry run would be.
func (i Item) Changed() bool { return i.Result == Pushed || i.Result == Removed }

// HasPair reports whether the lane now has the pack's routing pair.
func (r *Report) HasPair() bool {
	return !slices.ContainsFunc(r.Items[:2], func(i Item) bool { return i.Result == Withheld || i.Result == Failed })
}

// fail keeps err as the report's error, unless it has a worse one already.
func (r *Report) fail(err error) {
	e := fault.From(err)
	if e == nil {
		return
	}
	if r.Error == nil || fault.Worst(r.Error.Exit, e.Exit) != r.Error.Exit {
		e.Stage = "config-push"
		r.Error = e
	}
}

// failure is the report of a push that failed as a whole.
func (p *Pack) failure(err error) *Report {
	r := &Report{}
	r.fail(err)
	for _, f := range slices.Concat(p.Pair[:], p.Files) {
		r.Items = append(r.Items, Item{f.Name, Failed, err.Error()})
	}
	return r
}

// Changes names the files that changed.
func (r *Report) Changes() (names []string) {
	for _, i := range r.Items {
		if i.Changed() {
			names = append(names, i.Name)
		}
	}
	return names
}

// Reasons lists, once each, all that the report has to say in words.
func (r *Report) Reasons() (reasons []string) {
	add := func(reason string) {
		if reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	for _, i := range r.Items {
		add(i.Reason)
	}
	if r.Error != nil {
		add(r.Error.Message)
	}
	return reasons
}
