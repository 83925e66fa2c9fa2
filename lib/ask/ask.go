// Package ask is the one way to ask a model. Worker, judge, designer and auditor all get the
// same watchdogs, budget and fallback from it. It carries out what health, quota and watchdog decide.
//
// A turn is a series of attempts, each of which is one start of a harness. For each, in order:
//
//  1. The budget is checked and the best member of the chain is chosen, on one of its accounts.
//     The attempt holds a seat there to its end, by which other runs know to reserve quota for it.
//  2. The attempt is written to the history, and only then is the harness started.
//  3. Its events are followed until none of its processes is left. The first cause to end it is
//     the outcome, whatever the harness says as it dies.
//  4. One write closes the attempt, together with the thread, the recovery state and any answer.
//     The ledger gets its line after that.
//
// Each turn reads the thread and the recovery state afresh, and nothing is written once Turn has
// returned. So a successor can go on after a crash at any point, and the caller may change the
// history between turns. An agent that may have acted is always warned before it is asked again.
package ask

import (
	"context"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/quota"
	"fleetkit/lib/confine"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// Asker holds one conversation with whichever member of a chain can answer. It takes one turn at a time.
type Asker struct {
	Home       *home.Home
	Task       string // its id, for the ledger and FLEET_TASK
	Chain      []model.Member
	Generation *routing.Generation // for failback and probe_minutes; nil for their defaults

	Dir, Scratch       string         // as in harness.Request
	Repo               string         // likewise
	Policy             confine.Policy // likewise
	ReadOnly, Isolated bool
	Budget             home.Budget // the task's; fleet.json gives the default

	// Journal stores the history. Without one it is kept in memory.
	Journal Journal
	// Handover returns the brief, the progress and a summary of the diff, for a conversation
	// that cannot be resumed. Without it the prompt stands alone.
	Handover func() string
	// Fingerprint returns a text that changes when the worktree does. It is called when an
	// attempt begins and when a decision depends on it. It may be nil.
	Fingerprint func() string
	// Open starts a turn. It defaults to the harness's own Open.
	Open func(*harness.Harness, harness.Request) (harness.Conversation, error)
	// Resumes reports whether Open can continue a request's session. It defaults to the harness's trait.
	Resumes func(*harness.Harness, harness.Request) bool
	// Interactive says that Open runs a harness in its own interface.
	Interactive bool

	// The working copies of what the history holds. For a purpose that does not store them,
	// these are the only ones.
	thread task.Thread
	state  task.Recovery

	latest  int // the number of this Asker's latest attempt
	outputs outputs
}

// Journal is where a run keeps what its models did.
type Journal interface {
	// Update is a durable read-modify-write. Another process may append attempts between calls.
	Update(func(*task.History)) error
	// Log adds to the run's event log. Attempts count from 1.
	Log(attempt int, e model.Event)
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
	By          model.Member
	ServedModel string
	ToolOutputs []string // what tools returned in this conversation, up to a bound; kept only when Isolated
}

// Cooling is the error from Turn when every member of the chain is cooling down.
type Cooling struct {
	Until  time.Time
	Reason string

	// What has caused it.
	cooldowns health.Table
	readings  quota.Table
}

func (c Cooling) Error() string { return c.Reason }

// Lifted reports whether one of its cooldowns has gone since, or more quota is left than was known.
func (c Cooling) Lifted(h *home.Home) bool {
	if cooldowns, err := health.Read(h); err == nil && cooldowns.Lacks(c.cooldowns) {
		return true
	}
	readings, err := quota.Read(h)
	return err == nil && readings.Eased(c.readings, time.Now())
}

// Turn says p and returns the answer, after as many attempts as that takes. Given the same
// prompt after an error or a crash, it goes on from where the work had got to. When ctx ends,
// it ends the harness and returns the cause. When signals from outside keep ending the harness,
// the error has the code fault.Lost.
func (a *Asker) Turn(ctx context.Context, p Prompt) (Reply, error) {
	t, err := a.begin(p)
	if err != nil {
		return Reply{}, err
	}
	for {
		at, err := t.attempt(ctx)
		if err != nil {
			return Reply{}, err
		}
		if at.final {
			return Reply{Text: at.answer, By: at.member.Member, ServedModel: at.ServedModel, ToolOutputs: a.outputs.texts}, nil
		}
		if err := sleep(ctx, at.pause); err != nil {
			return Reply{}, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}

// outputs keeps the latest tool results that fit.
type outputs struct {
	texts []string
	size  int
}

func (o *outputs) add(text string) {
	const most, longest = 16 << 20, 2 << 20
	if text == "" {
		return
	}
	text = clip(text, longest)
	o.texts = append(o.texts, text)
	o.size += len(text)
	for o.size > most {
		o.size -= len(o.texts[0])
		o.texts = o.texts[1:]
	}
}
