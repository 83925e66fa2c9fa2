package health

import (
	"slices"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/task"
)

// Standing is what keeps one member of a chain from being asked, if anything does.
type Standing struct {
	Barred   string // why this run may not ask it at all
	Cooldown *Cooldown
	Inferred bool // the cooldown comes from another model's error, and this one has not been asked
}

// Reason says why the member is passed over.
func (s Standing) Reason() string {
	if s.Barred == "" && s.Cooldown != nil {
		return s.Cooldown.Reason()
	}
	return s.Barred
}

// Choices returns the members that may be asked now, best first: those that are healthy or due
// for a probe, in order, then those that are tried only for want of another, and last those that
// may have been cooled in error. What has failed since the turn began is left out, so that a turn
// cannot go on for ever.
func Choices(chain []Standing, state task.Recovery, began, now time.Time) []int {
	var ready, early, unasked []int
	for i, s := range chain {
		switch c := s.Cooldown; {
		case s.Barred != "":
			continue
		case c == nil:
			ready = append(ready, i)
		case c.Failed.After(began):
			if s.Inferred {
				unasked = append(unasked, i)
			}
		case !now.Before(c.Until):
			ready = append(ready, i)
		case c.Class.Passes() && !now.Before(c.Retry),
			!c.Class.Passes() && c.Failed.Before(state.Forgiven): // the person may have mended it
			early = append(early, i)
		case s.Inferred:
			unasked = append(unasked, i)
		}
	}
	return slices.Concat(ready, early, unasked)
}

// Wake says when a run that has no choices should look again, and starts the count towards
// giving up. It returns the zero time when the run should fail instead.
func Wake(chain []Standing, state *task.Recovery, r home.Recovery, now time.Time) time.Time {
	var first, known time.Time
	for _, s := range chain {
		if c := s.Cooldown; s.Barred == "" && c != nil && c.Class.Passes() {
			first = earlier(first, c.Retry)
			if c.Known {
				known = earlier(known, c.Retry)
			}
		}
	}
	if first.IsZero() || r.GiveUp == 0 {
		return time.Time{}
	}
	if state.Waiting.IsZero() {
		state.Waiting = now
	}
	switch limit := state.Waiting.Add(r.GiveUp.D()); {
	case known.Sub(now) > r.Short.D(): // the wait for a known reset does not count towards giving up
		state.Waiting = known
	case !now.Before(limit):
		return time.Time{}
	case !first.Equal(known):
		first = earlier(first, limit)
	}
	return first
}

// earlier returns the first of two times, of which a may be unset.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}
