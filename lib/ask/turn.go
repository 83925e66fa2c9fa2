package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// steady is how long an attempt must have worked for its failure to count as a new trouble.
const steady = 10 * time.Minute

// turn is one call of Asker.Turn.
type turn struct {
	*Asker
	prompt    Prompt
	settings  *home.Settings
	harnesses harness.Set
	dispatch  *routing.Dispatch
	budget    home.Budget

	began   time.Time
	history task.History // as last saved
	tried   bool         // an attempt has been made
	trouble string       // what ended the last one
}

func (a *Asker) begin(p Prompt) (t *turn, err error) {
	if a.Journal == nil {
		a.Journal = &memory{}
	}
	if a.Open == nil {
		a.Open = (*harness.Harness).Open
	}
	t = &turn{Asker: a, prompt: p, began: time.Now()}
	if t.settings, err = a.Home.Settings(); err != nil {
		return nil, err
	}
	t.budget = withDefaults(a.Budget, t.settings.Budget.Budget)
	if t.harnesses, err = harness.Load(a.Home); err != nil {
		return nil, err
	}
	if a.Generation != nil {
		t.dispatch = a.Generation.Dispatch
	} else if t.dispatch, err = routing.ParseDispatch("", nil); err != nil {
		return nil, err
	}
	if err := t.load(); err != nil {
		return nil, err
	}
	if p.Fresh && a.thread.Heard != digest(p.Text) { // or else the new conversation is already under way
		a.thread.Session, a.thread.Begun, a.state.Outgrown = "", true, 0
	}
	return t, nil
}

// attempt asks the best member once, and records how that went and what comes next.
func (t *turn) attempt(ctx context.Context) (*attempt, error) {
	if err := cmp.Or(context.Cause(ctx), t.affordable()); err != nil {
		return nil, err
	}
	s, err := t.choose(ctx)
	if err != nil {
		return nil, err
	}
	at := &attempt{turn: t, seat: s}
	defer at.release()
	if err := at.run(ctx); err != nil {
		return nil, err
	}
	t.tried, t.trouble = true, ""
	if at.Failure == nil {
		at.answered()
	} else {
		err = at.failed(ctx)
	}
	if unsaved := at.close(); unsaved != nil {
		return nil, errors.Join(err, unsaved)
	}
	return at, err
}

// answered ends the turn, unless the answer was only a step on the way to the cheap model.
func (at *attempt) answered() {
	at.state = task.Recovery{On: at.state.On, Barred: at.state.Barred, Forgiven: at.state.Forgiven, Outgrown: at.state.Outgrown}
	if at.budget.USD > 0 && at.Usage.USD == nil || at.budget.Tokens > 0 && at.Usage.Tokens() == 0 {
		at.notice("%s did not report what it spent, so this turn is not counted against the budget", at.seat)
	}
	at.takeUp()
	at.thread.Cut = ""
	at.final = !at.goesOn()
	if at.final {
		at.thread.Heard, at.thread.Plan = "", ""
		// The write that closes the attempt stores this too, so no crash can come between them.
		at.thread.Answer = &task.Answer{Purpose: at.prompt.Purpose, Text: at.answer}
	}
}

// failed carries out the recovery policy. It returns an error if the turn is over.
func (at *attempt) failed(ctx context.Context) error {
	f, name := *at.Failure, at.seat.String()
	reason := fmt.Sprintf("%s: %s", cmp.Or(at.KilledBy, string(f.Class)), f.Message)
	at.trouble = name + ": " + reason
	if at.tookUp || at.KilledBy != "" {
		at.thread.Cut = cutShort(at.KilledBy, f)
	}
	if at.tookUp && at.dog.Active() > steady && at.KilledBy == "" {
		at.state.Retries, at.state.Waiting = 0, time.Time{}
	}
	switch {
	case at.stopped:
		return context.Cause(ctx)
	case at.KilledBy == string(watchdog.Budget):
		return overBudget(f.Message)
	case at.resumed && !at.tookUp && f.Class == task.Unknown:
		at.thread.Session = "" // the session may be at fault, so the model is not blamed yet
		return nil
	}

	setback := health.Setback{Failure: f, Purpose: at.prompt.Purpose, Killed: at.KilledBy != "", Retried: at.retried}
	if f.Class == task.Overflow {
		setback.Window, setback.Worktree = at.seat.ContextWindow, digest(at.fingerprint())
		setback.Roomier = at.anyOther(func(s *seat) bool { return s.ContextWindow > at.seat.ContextWindow })
	}
	var step health.Step
	switch step, at.pause = health.After(setback, &at.state, at.settings.Recovery, time.Now()); step {
	case health.Afresh:
		at.thread.Session = ""
	case health.Bar:
		if at.state.Barred == nil {
			at.state.Barred = map[string]string{}
		}
		at.state.Barred[name] = reason
	case health.Cool:
		outage := health.Outage{
			Key: at.seat.key, Failure: f, Asked: at.asked, Now: time.Now().UTC(),
			Probe: time.Duration(at.dispatch.ProbeMinutes * float64(time.Minute)), Chance: rand.Float64(),
		}
		return health.Update(at.Home, func(t health.Table) health.Table { return t.Cool(outage, at.settings.Recovery) })
	case health.End:
		if f.Class == task.Overflow {
			return fault.Fail(fault.ContextOverflow, "%s; it overflowed again in a new conversation with no progress, so split the task or add a model with a larger window", at.trouble)
		}
		return fault.Fail(fault.Aborted, "%s", at.trouble)
	}
	return nil
}

func (t *turn) fingerprint() string {
	if t.Fingerprint == nil {
		return ""
	}
	return t.Fingerprint()
}
