package cli

import (
	"cmp"
	"math"
	"slices"

	"fleetkit/lib/escalation"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// Short is what --short prints of a task: enough to decide what to do with it. It shares no key with a
// stage but error, so it can be piped on to any command that selects runs.
type Short struct {
	ID       string        `json:"id,omitzero"`
	Lane     string        `json:"lane,omitzero"`
	Headline string        `json:"headline,omitzero"`
	Standing task.Standing `json:"standing,omitzero"`
	Model    string        `json:"model,omitzero"`
	Flags    []string      `json:"flags,omitempty"`
	USD      *float64      `json:"usd,omitzero"`
	LandedAs string        `json:"landed_as,omitzero"`
	Message  string        `json:"message_state,omitzero"`
	Next     *task.Next    `json:"next,omitzero"`
	Error    *fault.Error  `json:"error,omitzero"`
}

// shortText is the most characters that Short has of any one text.
const shortText = 400

// NewShort shortens a task, with or without a run.
func NewShort(t *task.Task) Short {
	s := Short{ID: t.ID, Lane: t.Lane, Headline: task.FitSubject(t.Headline()), Model: workerOf(t)}
	if t.Error != nil {
		s.Error = new(*t.Error)
		s.Error.Message = shorten(t.Error.Message)
	}
	if t.Sent != nil {
		s.Message = t.Sent.State
	}
	if t.Audit != nil && (t.Run == nil || t.Verdict() != "") {
		for _, flag := range t.Audit.Flags {
			if !slices.Contains(s.Flags, flag.Kind) {
				s.Flags = append(s.Flags, flag.Kind)
			}
		}
	}
	if t.Run == nil {
		s.Standing = standingWithoutRun(t)
		return s
	}
	s.Standing = t.Standing()
	if usd := t.Run.Usage.USD; usd != nil {
		// A sum of floats has a long tail of digits that mean nothing.
		s.USD = new(math.Round(*usd*1e6) / 1e6)
	}
	if t.IsLanded() {
		s.LandedAs = t.Landed.Commit
	}
	if next := t.Next(); next != nil && !t.Run.Removed {
		next.Why = shorten(next.Why)
		s.Next = next
	}
	return s
}

// These stand in for the standing of a task whose route needs a person.
const (
	Escalated task.Standing = "escalated"
	Dismissed task.Standing = "dismissed"
)

func standingWithoutRun(t *task.Task) task.Standing {
	switch {
	case t.Audit != nil && t.Audit.Verdict == task.NoVerdict:
		return task.StandingNoVerdict
	case t.Audit != nil:
		return task.Standing(t.Audit.Verdict)
	case t.Route != nil && t.Route.Status != task.Clear:
		return Escalated
	}
	return ""
}

// workerOf names the model that last worked on a task, or else the one that is to.
func workerOf(t *task.Task) (name string) {
	if t.Run != nil {
		for _, attempt := range t.Run.Attempts {
			if attempt.Purpose.Works() {
				name = attempt.String()
			}
		}
	}
	if t.Route != nil && len(t.Route.Chain) > 0 {
		name = cmp.Or(name, t.Route.Chain[0].String())
	}
	return name
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > shortText {
		return string(runes[:shortText-1]) + "…"
	}
	return text
}

// short is NewShort, with what a stored escalated task waits for.
func (a *App) short(t *task.Task) Short {
	s := NewShort(t)
	if s.Standing != Escalated {
		return s
	}
	if e, _ := escalation.Find(a.Home, t.ID); e != nil {
		s.Next = e.Next()
		s.Next.Why = shorten(s.Next.Why)
		s.Next.Command = a.Home.Command(s.Next.Command)
	} else if t.Error == nil {
		s.Standing = Dismissed
	}
	return s
}
