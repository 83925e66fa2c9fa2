// Package ask is the one way to ask a model. Worker, judge, designer and auditor all get the
// same watchdogs, budget and fallback from it.
package ask

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// Asker holds one conversation with whichever member of a chain can answer.
type Asker struct {
	Home  *home.Home
	Task  string // its id, for the ledger and FLEET_TASK
	Chain []routing.Member

	Dir, Scratch       string // as in harness.Request
	ReadOnly, Isolated bool
	Budget             home.Budget // the task's; fleet.json gives the default

	// Journal stores the history. Without one it is kept in memory.
	Journal Journal
	// Handover returns the brief, the progress and a summary of the diff, for a conversation
	// that cannot be resumed. Without it the prompt stands alone.
	Handover func() string
	// Fingerprint returns a text that changes when the worktree does. It may be nil.
	Fingerprint func() string
	// Open starts a turn. It defaults to the harness's own Open.
	Open func(*harness.Harness, harness.Request) (harness.Conversation, error)

	session string
}

// Journal is where a run keeps what its models did.
type Journal interface {
	// Update is a durable read-modify-write. Another process may append attempts between calls.
	Update(func(*task.History)) error
	// Log adds to the run's event log. Attempts count from 1.
	Log(attempt int, e harness.Event)
}

// Prompt is one thing to say to the model.
type Prompt struct {
	Text    string
	Purpose task.Purpose
	Fresh   bool // start a new conversation, with the handover
}

// Reply is the model's answer.
type Reply struct {
	Text        string
	By          routing.Member
	ServedModel string
	ToolOutputs []string // what its tools returned, up to a bound; kept only when Isolated
}

// Cooling is the error from Turn when every member of the chain is cooling down.
type Cooling struct {
	Until  time.Time
	Reason string
}

func (c Cooling) Error() string { return c.Reason }

type memory struct{ task.History }

func (m *memory) Update(change func(*task.History)) error { change(&m.History); return nil }
func (m *memory) Log(int, harness.Event)                  {}

// Turn says p and returns the answer.
func (a *Asker) Turn(ctx context.Context, p Prompt) (Reply, error) {
	if a.Journal == nil {
		a.Journal = &memory{}
	}
	if a.Open == nil {
		a.Open = (*harness.Harness).Open
	}
	set, err := harness.Load(a.Home)
	if err != nil {
		return Reply{}, err
	}
	var failures []error
	for _, m := range a.Chain {
		reply, err := a.try(ctx, set, m, p)
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		failures = append(failures, fmt.Errorf("%s: %w", m, err))
	}
	return Reply{}, fault.Fail("no-model", "no model answered: %v", errors.Join(failures...))
}

// Wait is Turn, sleeping through cooldowns.
func (a *Asker) Wait(ctx context.Context, p Prompt) (Reply, error) { return a.Turn(ctx, p) }

func (a *Asker) try(ctx context.Context, set harness.Set, m routing.Member, p Prompt) (Reply, error) {
	h, err := set.Get(m.Harness)
	if err != nil {
		return Reply{}, err
	}
	at, n := task.Attempt{Purpose: p.Purpose, Member: m, Started: task.Now(), Turns: 1}, 0
	err = a.Journal.Update(func(h *task.History) {
		for _, old := range h.Attempts {
			if p.Purpose.Works() && old.Purpose.Works() && old.Harness == m.Harness {
				a.session = old.Session
			}
		}
		h.Attempts = append(h.Attempts, at)
		n = len(h.Attempts)
	})
	if err != nil {
		return Reply{}, err
	}
	req := harness.Request{
		Prompt: p.Text, Model: m.Model, Effort: m.Effort, Permissions: m.Permissions, Isolated: a.Isolated,
		Dir: a.Dir, Scratch: a.Scratch, Env: []string{"FLEET_HOME=" + a.Home.Dir, "FLEET_TASK=" + a.Task},
	}
	if a.ReadOnly {
		req.Permissions = harness.ReadOnly
	}
	if h.Resumes && !p.Fresh {
		req.Session = a.session
	}
	reply := Reply{By: m}
	c, failure := a.Open(h, req)
	if failure == nil {
		defer context.AfterFunc(ctx, c.Close)()
		for e := range c.Events() {
			if e.Kind != harness.Progress {
				a.Journal.Log(n, e)
			}
			if e.Session != "" {
				at.Session, a.session = e.Session, e.Session
			}
			if e.Model != "" {
				at.ServedModel, reply.ServedModel = e.Model, e.Model
			}
			switch {
			case e.Kind == harness.Used && e.Usage != nil:
				at.Usage = at.Usage.Plus(*e.Usage)
			case e.Kind == harness.ToolEnd && a.Isolated:
				reply.ToolOutputs = append(reply.ToolOutputs, e.Tool.Output)
			case e.Kind == harness.Failed:
				failure = e.Failure
			case e.Kind == harness.TurnEnd:
				reply.Text = e.Text
			}
		}
	}
	if at.Ended = task.Now(); ctx.Err() != nil {
		failure = context.Cause(ctx)
	} else if failure != nil {
		at.Failure = &task.Failure{Class: "unknown", Message: failure.Error()}
	}
	err = errors.Join(
		a.Journal.Update(func(h *task.History) { h.Attempts[n-1], h.Usage = at, h.Usage.Plus(at.Usage) }),
		ledger.Append(a.Home, ledger.Entry{Kind: ledger.Attempt, Task: a.Task, Purpose: p.Purpose, Harness: m.Harness, Model: m.Model, Role: m.Role, Usage: at.Usage}))
	if failure != nil {
		return Reply{}, failure
	}
	return reply, err
}
