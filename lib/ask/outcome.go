package ask

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// steadyWork is how long an attempt must have worked for earlier failures to be forgotten.
const steadyWork = 10 * time.Minute

// answered ends the turn, unless the answer was only a step on the way to the cheap model.
func (at *attempt) answered() {
	at.lastFailure, at.signals = "", 0
	at.state = task.Recovery{On: at.state.On, Barred: at.state.Barred, Forgiven: at.state.Forgiven, Outgrown: at.state.Outgrown}
	if at.escapedBudget() {
		at.notice("%s did not report what it spent, so this turn is not counted against the budget", at.member)
	}
	at.takeUp()
	at.thread.Cut = ""
	if at.leaving { // Another tool call may have begun before the interrupt arrived.
		at.thread.Cut = cutByInterrupt
	}
	at.final = !at.prepareNextStep()
	if at.final {
		at.thread.Heard, at.thread.Plan = "", ""
		// The write that closes the attempt stores this too, so no crash can come between them.
		at.thread.Answer = &task.Answer{Purpose: at.prompt.Purpose, Text: at.answer}
	}
}

// failed carries out the recovery policy. It returns an error if the turn is over.
func (at *attempt) failed(ctx context.Context) error {
	f := *at.Failure
	killed := at.KilledBy != ""
	said := f.Message
	if f.Class == task.Unknown { // It may be all that a crashed harness has written to stderr.
		said = cmp.Or(proc.FailingLine(said), said)
	}
	reason := fmt.Sprintf("%s: %s", cmp.Or(at.KilledBy, string(f.Class)), said)
	at.lastFailure = at.member.name() + ": " + reason

	// A harness that was ended abruptly may have acted without telling us.
	if at.tookUp || killed || at.signalled {
		at.thread.Cut = cutShort(at.KilledBy, f)
	}
	if at.workedSteadily() && !killed {
		at.state.Retries, at.state.Waiting = 0, time.Time{}
	}
	at.countSignal()

	switch {
	case at.stopped:
		return context.Cause(ctx)
	case at.placement.refusal != nil:
		return at.placement.refusal
	case at.KilledBy == string(watchdog.Budget):
		return overBudget(f.Message)
	case at.resumed && !at.tookUp && f.Class == task.Unknown:
		at.thread.Session = "" // the session may be at fault, so the model is not blamed yet
		return nil
	}
	step, pause := health.After(at.setback(), &at.state, at.settings.Recovery, time.Now())
	at.pause = pause
	return at.take(step, reason)
}

func (at *attempt) workedSteadily() bool { return at.tookUp && at.watchdog.Active() > steadyWork }

// countSignal keeps the count of attempts in a row that a signal has ended with no progress.
func (at *attempt) countSignal() {
	if !at.signalled {
		at.signals = 0
		return
	}
	worktree := at.fingerprint()
	if worktree != at.signalledAt || at.workedSteadily() {
		at.signals = 0
	}
	at.signals++
	at.signalledAt = worktree
}

// setback describes the failure to the recovery policy.
func (at *attempt) setback() health.Setback {
	setback := health.Setback{
		Failure: *at.Failure, Purpose: at.prompt.Purpose,
		Killed: at.KilledBy != "", Signals: at.signals, Retried: at.retried, Inferred: at.testsInference(),
	}
	if setback.Class == task.Overflow {
		setback.Window = at.member.ContextWindow
		setback.Worktree = digest(at.fingerprint())
		setback.Roomier = at.anyOther(func(c *candidate) bool { return c.ContextWindow > setback.Window })
		setback.Doubtful = !at.tookUp && at.anyOther(func(c *candidate) bool { return c.String() != at.member.String() })
	}
	return setback
}

// take does what the recovery policy has decided. It returns an error if the turn is over.
func (at *attempt) take(step health.Step, reason string) error {
	switch step {
	case health.Afresh:
		at.thread.Session = ""
	case health.Bar:
		if at.state.Barred == nil {
			at.state.Barred = map[string]string{}
		}
		barred := at.member.String()
		if at.Failure.Class == task.Unknown { // The fault may be in this account's own settings.
			barred = at.member.name()
		}
		at.state.Barred[barred] = reason
	case health.Cool:
		return at.coolDown()
	case health.Lose:
		return fault.Fail(fault.Lost, "%s: %s, %d times in a row with no progress; find what sends the signal, such as a lack of memory, and then resume the work",
			at.member, at.Failure.Message, at.signals)
	case health.End:
		if at.Failure.Class == task.Overflow {
			return fault.Fail(fault.ContextOverflow, "%s; it overflowed again in a new conversation with no progress, so split the task or add a model with a larger window", at.lastFailure)
		}
		return fault.Fail(fault.Aborted, "%s", at.lastFailure)
	}
	return nil
}

// coolDown takes the model out of action for every run of the home.
func (at *attempt) coolDown() error {
	accounts := []*harness.Harness{at.member.agent}
	if onEveryAccount(at.Failure) {
		accounts = at.member.agent.Accounts()
	}
	outage := health.Outage{
		Failure: *at.Failure, ResolvedID: at.answering().ResolvedID, Limit: at.limit, Asked: at.asked, Now: time.Now().UTC(),
		Probe: time.Duration(at.dispatch.ProbeMinutes * float64(time.Minute)), Chance: rand.Float64(),
	}
	return health.Update(at.Home, func(t health.Table) health.Table {
		for _, agent := range accounts {
			outage.Key = health.KeyOf(agent.Name, agent.Account, at.member.Model)
			outage.AccountName = agent.AccountName
			t = t.Cool(outage, at.settings.Recovery)
		}
		return t
	})
}

// onEveryAccount reports whether a failure is the provider's own, so that another account would meet it too.
func onEveryAccount(f *task.Failure) bool { return f.Class == task.Transient && f.RetryAt.IsZero() }
