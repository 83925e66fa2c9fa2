package task

import (
	"slices"
	"time"

	"fleetkit/lib/jsonx"
)

// State is how far a run's work has got.
type State string

// The states of a run.
const (
	Queued   State = "queued"
	Starting State = "starting"
	Working  State = "working"
	Idle     State = "idle"    // an interactive run between turns
	Blocked  State = "blocked" // needs a person
	Waiting  State = "waiting" // every model is cooling down

	Finished State = "finished"
	Failed   State = "failed"
	Stopped  State = "stopped"
	Lost     State = "lost" // its supervisor died
	Skipped  State = "skipped"
)

var (
	ends   = []State{Finished, Failed, Stopped, Lost, Skipped}
	states = append([]State{Queued, Starting, Working, Idle, Blocked, Waiting}, ends...)
)

// UnmarshalText accepts the states.
func (s *State) UnmarshalText(text []byte) error {
	return jsonx.OneOf(s, text, states...)
}

// Ended reports whether nothing more happens to a run in this state unless it is asked for.
func (s State) Ended() bool { return slices.Contains(ends, s) }

// HoldsSlot reports whether a run in this state counts against jobs.
func (s State) HoldsSlot() bool { return s == Starting || s == Working }

// Pending reports whether a run in this state is in the queue, with no process.
func (s State) Pending() bool { return s == Queued || s == Waiting }

// Time is a moment in a record.
type Time = time.Time

// Now returns the present as records hold it.
func Now() Time { return time.Now().UTC().Truncate(time.Millisecond) }
