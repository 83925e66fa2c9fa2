package task

import "slices"

// Relaunch is the latest replacement of a run's agent. The task's route is already the new one.
type Relaunch struct {
	State    RelaunchState `json:"state"`
	At       Time          `json:"at"`
	Note     string        `json:"note,omitzero"`     // for the replacement
	Previous *Route        `json:"previous,omitzero"` // until the replacement has started
	Error    string        `json:"error,omitzero"`    // why it was undone
}

// RelaunchState is how far a relaunch has got.
type RelaunchState string

// The states of a relaunch.
const (
	Asked  RelaunchState = "asked"  // the old agent may still be running
	Trying RelaunchState = "trying" // the replacement is being started
	Done   RelaunchState = "done"
	Undone RelaunchState = "undone" // it did not start, so the previous route is back
)

// Is reports whether there is a relaunch, and it is in one of these states.
func (r *Relaunch) Is(states ...RelaunchState) bool {
	return r != nil && slices.Contains(states, r.State)
}

// Reroute gives a run another route, with a clean slate.
func (t *Task) Reroute(route *Route) {
	t.Route, t.Run.Generation = route, route.Generation
	t.Run.Forgive()
}
