// Package watchdog decides when an agent is stuck or over its budget. It is given events and
// spans of time, and reads no clock of its own.
package watchdog

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/model"
)

// Cause is what a record's killed_by says.
type Cause string

// The causes.
const (
	StreamStall    Cause = "stream-stall"
	CommandTimeout Cause = "command-timeout"
	BackendDead    Cause = "backend-dead"
	Loop           Cause = "loop"
	NoProgress     Cause = "no-progress"
	ContextChurn   Cause = "context-churn"
	Budget         Cause = "budget"
)

// Kill is a decision to end a turn. Why is written for the agent and for people.
type Kill struct {
	By  Cause
	Why string
}

func kill(by Cause, format string, args ...any) *Kill { return &Kill{by, fmt.Sprintf(format, args...)} }

// Never is what Due returns while no watchdog's time is running.
const Never = time.Duration(math.MaxInt64 / 2)

// lateness is how much a timer may overshoot before the machine is taken to have slept.
const lateness = 2 * time.Second

// Dog watches one turn.
type Dog struct {
	Limits   home.Watchdogs
	Window   int64         // the model's context window, if known
	Endpoint bool          // the model's endpoint is known
	Left     time.Duration // of the time budget when the turn began; zero for no cap
	// Changed reports whether the worktree has changed since the turn began, or since the
	// last call. It is called only when a kill depends on it.
	Changed func() bool

	now            time.Duration // time at work so far, on which all these times are measured
	alive, knocked time.Duration
	paused         bool
	open           []call
	said           recent
	results        results
}

type call struct {
	id, name, label string
	began           time.Duration
	exempt          bool
}

// Pass lets time go by. The caller wakes by Due, so a much longer span is one in which it was
// itself asleep or frozen. That is not counted, nor is a wait for a person.
func (d *Dog) Pass(span time.Duration) {
	if !d.paused && span <= d.Due()+lateness {
		d.now += span
	}
}

// Active returns the time that has counted.
func (d *Dog) Active() time.Duration { return d.now }

// Activity describes the latest tool call that is still open.
func (d *Dog) Activity() string {
	if len(d.open) == 0 {
		return ""
	}
	return d.open[len(d.open)-1].label
}

// See takes in an event.
func (d *Dog) See(e model.Event) *Kill {
	if e.Kind == model.Notice {
		return nil
	}
	d.paused = e.Kind == model.Idle || e.Kind == model.Blocked
	if e.Kind == model.Retry || e.Kind == model.Text && !d.said.add(gist(e.Text)) {
		return nil // noise, which can go on for ever
	}
	d.alive = d.now
	switch {
	case e.Kind == model.Idle:
		d.open, d.results = nil, results{} // a person takes over from here
	case e.Kind == model.ToolStart && e.Tool != nil:
		d.open = append(d.open, call{e.Tool.ID, e.Tool.Name, label(e.Tool), d.now, d.exempt(e.Tool)})
	case e.Kind == model.ToolEnd && e.Tool != nil:
		if i := slices.IndexFunc(d.open, func(c call) bool { return c.id == e.Tool.ID && (c.id != "" || c.name == e.Tool.Name) }); i >= 0 {
			d.open = slices.Delete(d.open, i, i+1)
		}
		return d.judge(e.Tool)
	}
	return nil
}

func (d *Dog) exempt(t *model.Tool) bool {
	return slices.ContainsFunc(d.Limits.Exempt, func(text string) bool {
		return strings.EqualFold(t.Name, text) || text != "" && strings.Contains(t.Input, text)
	})
}

// deadlines returns the time left until each watchdog acts, and the call that Command is for.
func (d *Dog) deadlines() (budget, command, stall, knock time.Duration, oldest call) {
	left := func(limit, from time.Duration, running bool) time.Duration {
		if limit == 0 || d.paused || !running {
			return Never
		}
		return max(0, limit-(d.now-from))
	}
	i := slices.IndexFunc(d.open, func(c call) bool { return !c.exempt })
	if i >= 0 {
		oldest = d.open[i]
	}
	return left(d.Left, 0, true),
		left(d.Limits.Command.D(), oldest.began, i >= 0),
		left(d.Limits.Stream.D(), d.alive, len(d.open) == 0),
		left(d.Limits.Backend.D(), max(d.alive, d.knocked), len(d.open) == 0 && d.Endpoint),
		oldest
}

// Due returns how long the caller may wait for an event before it must call Check.
func (d *Dog) Due() time.Duration {
	budget, command, stall, knock, _ := d.deadlines()
	return min(budget, command, stall, knock)
}

// Check acts on the time that has passed. When it asks for a knock, the caller tries the
// model's endpoint, and calls Unanswered if that fails.
func (d *Dog) Check() (k *Kill, knock bool) {
	switch budget, command, stall, backend, oldest := d.deadlines(); time.Duration(0) {
	case budget:
		return kill(Budget, "the time budget is spent"), false
	case command:
		return kill(CommandTimeout, "one tool call ran for over %s (%s)", d.Limits.Command, oldest.label), false
	case stall:
		return kill(StreamStall, "there was no sign of life for %s", d.Limits.Stream), false
	case backend:
		d.knocked = d.now
		return nil, true
	}
	return nil, false
}

// Unanswered takes in that the endpoint did not answer. The agent may have spoken meanwhile.
func (d *Dog) Unanswered() *Kill {
	if d.alive >= d.knocked || d.paused {
		return nil
	}
	return kill(BackendDead, "there was no sign of life for %s, and the model's endpoint does not answer", d.Limits.Backend)
}

// Overspent says whether usage is over a budget.
func Overspent(b home.Budget, u model.Usage) *Kill {
	switch {
	case b.Tokens > 0 && u.Tokens() > b.Tokens:
		return kill(Budget, "%d tokens are spent, of a budget of %d", u.Tokens(), b.Tokens)
	case b.USD > 0 && u.Dollars() > b.USD && u.Estimated:
		return kill(Budget, "an estimated $%.4g is spent, of a budget of $%g", u.Dollars(), b.USD)
	case b.USD > 0 && u.Dollars() > b.USD:
		return kill(Budget, "$%.4g is spent, of a budget of $%g", u.Dollars(), b.USD)
	}
	return nil
}

// label describes a call in one short line.
func label(t *model.Tool) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.40s %.160s", t.Name, t.Input)), " ")
}
