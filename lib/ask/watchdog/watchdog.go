// Package watchdog decides when an agent is stuck or over its budget. It is given events and
// spans of time, and reads no clock of its own.
//
// The caller waits for an event for at most Due. Whatever wakes it, it first calls Pass with the
// time that it waited, then See if there is an event, and then Check. All limits are measured in
// time at work, which leaves out waits for a person and the machine's sleep.
package watchdog

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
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

// reasoningPatience is how many times longer than other silence a model's reasoning may last.
const reasoningPatience = 3

// Watchdog watches one turn.
type Watchdog struct {
	Limits   home.Watchdogs
	Window   int64         // the model's context window, if known
	Endpoint bool          // the model's endpoint is known
	TimeLeft time.Duration // of the time budget when the turn began; zero for no cap
	// Changed reports whether the worktree has changed since the turn began, or since the
	// last call. It is called only when a kill depends on it.
	Changed func() bool

	now       time.Duration // time at work so far, on which all these times are measured
	alive     time.Duration // when the agent last gave a sign of life
	stepped   time.Duration // when a tool call last began or ended
	reasoning bool          // the latest sign of life was of a model that reasons in silence
	pinged    time.Duration // when Check last asked for a ping of the endpoint
	paused    bool          // the agent waits for a person
	open      []call        // the tool calls in progress, oldest first
	said      recent        // the agent's latest lines
	results   results
}

type call struct {
	id, name, label string
	exempt          bool
}

// Pass lets time go by. The caller wakes by Due, so a much longer span is one in which it was
// itself asleep or frozen. That is not counted, nor is a wait for a person.
func (w *Watchdog) Pass(span time.Duration) {
	if !w.paused && span <= w.Due()+lateness {
		w.now += span
	}
}

// Active returns the time that has counted.
func (w *Watchdog) Active() time.Duration { return w.now }

// Activity describes the latest tool call that is still open.
func (w *Watchdog) Activity() string {
	if len(w.open) == 0 {
		return ""
	}
	return w.open[len(w.open)-1].label
}

// See takes in an event.
func (w *Watchdog) See(e model.Event) *Kill {
	if e.Kind == model.Notice {
		return nil
	}
	w.paused = e.Kind == model.Idle || e.Kind == model.Blocked
	repeated := e.Kind == model.Text && !w.said.add(gist(e.Text))
	if repeated || e.Kind == model.Retry {
		return nil // these can go on for ever, so they are no sign of life
	}
	w.alive = w.now
	w.reasoning = e.Reasoning
	if e.Kind == model.ToolStart || e.Kind == model.ToolEnd {
		w.stepped = w.now
	}
	switch {
	case e.Kind == model.Idle:
		w.open, w.results = nil, results{} // a person takes over from here
	case e.Kind == model.ToolStart && e.Tool != nil:
		w.open = append(w.open, call{e.Tool.ID, e.Tool.Name, label(e.Tool), w.exempt(e.Tool)})
	case e.Kind == model.ToolEnd && e.Tool != nil:
		if i := slices.IndexFunc(w.open, func(c call) bool { return c.id == e.Tool.ID && (c.id != "" || c.name == e.Tool.Name) }); i >= 0 {
			w.open = slices.Delete(w.open, i, i+1)
		}
		return w.checkRepeats(e.Tool)
	}
	return nil
}

func (w *Watchdog) exempt(t *model.Tool) bool {
	return slices.ContainsFunc(w.Limits.Exempt, func(text string) bool {
		inInput := text != "" && strings.Contains(t.Input, text)
		return inInput || strings.EqualFold(t.Name, text)
	})
}

// deadlines is the time left until each watchdog acts.
type deadlines struct {
	budget, command, stall, ping time.Duration
}

func (w *Watchdog) deadlines() deadlines {
	due := deadlines{budget: w.until(w.TimeLeft, 0), command: Never, stall: Never, ping: Never}

	// An agent is silent while its tool runs. A call may also stay open while the work goes on, as
	// one does that holds a subagent or a server, so the time runs only from the latest call's start or
	// end. A model's reply does not restart it, since that may only be a poll of a command that hangs.
	if len(w.open) > 0 {
		if newest := w.open[len(w.open)-1]; !newest.exempt {
			due.command = w.until(w.Limits.Command.D(), w.stepped)
		}
		return due
	}
	due.stall = w.until(w.allowedSilence().D(), w.alive)
	if w.Endpoint {
		due.ping = w.until(w.Limits.Backend.D(), max(w.alive, w.pinged))
	}
	return due
}

func (w *Watchdog) allowedSilence() jsonx.Duration {
	if w.reasoning {
		return reasoningPatience * w.Limits.Stream
	}
	return w.Limits.Stream
}

// until returns what is left of a limit that began to run at from. A limit of zero is off.
func (w *Watchdog) until(limit, from time.Duration) time.Duration {
	if limit == 0 || w.paused {
		return Never
	}
	return max(0, limit-(w.now-from))
}

// Due returns how long the caller may wait for an event before it must call Check.
func (w *Watchdog) Due() time.Duration {
	due := w.deadlines()
	return min(due.budget, due.command, due.stall, due.ping)
}

// Check acts on the time that has passed. When it asks for a ping, the caller tries the
// model's endpoint, and calls EndpointDown if that fails.
func (w *Watchdog) Check() (k *Kill, ping bool) {
	switch due := w.deadlines(); {
	case due.budget == 0:
		return kill(Budget, "the time budget is spent"), false
	case due.command == 0:
		return kill(CommandTimeout, "one tool call ran for over %s (%s)", w.Limits.Command, w.Activity()), false
	case due.stall == 0:
		return kill(StreamStall, "there was no sign of life for %s", w.allowedSilence()), false
	case due.ping == 0:
		w.pinged = w.now
		return nil, true
	}
	return nil, false
}

// EndpointDown takes in that the endpoint did not answer. The agent may have spoken meanwhile.
func (w *Watchdog) EndpointDown() *Kill {
	if w.alive >= w.pinged || w.paused {
		return nil
	}
	return kill(BackendDead, "there was no sign of life for %s, and the model's endpoint does not answer", w.Limits.Backend)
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
