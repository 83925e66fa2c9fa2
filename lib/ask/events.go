package ask

import (
	"cmp"
	"strings"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// maxMessage bounds an error's text, which is read by patterns and stored in several places.
const maxMessage = 5 << 10

// see takes in one event. Once the outcome is settled, events still count for the record.
func (at *attempt) see(e model.Event) error {
	if e.Kind != model.Progress && e.Kind != model.Metered {
		at.Journal.Log(at.number, e)
	}
	if e.Model != "" && e.Model != at.ServedModel {
		at.ServedModel = e.Model
		at.saveSoon()
	}
	if e.Session != "" && e.Session != at.Session {
		at.Session = e.Session
		if at.tookUp || !at.thread.Begun || !at.member.agent.ReportsWork(at.Interactive) {
			at.adopt()
		}
		at.saveLive()
	}
	at.kill(at.watchdog.See(e))

	switch e.Kind {
	case model.Text:
		at.afterTool = false
		at.spoke = at.spoke || strings.TrimSpace(e.Text) != ""
	case model.ToolStart, model.ToolEnd:
		at.afterTool = e.Kind == model.ToolEnd
		at.modelAnswered()
		at.saveSoon()
		if !at.tookUp {
			at.takeUp()
			at.saveLive()
		}
		if e.Kind == model.ToolEnd && e.Tool != nil {
			err := at.toolEnded(e.Tool)
			at.leaveIfHeld()
			return err
		}
	case model.Metered:
		if e.Quota != nil {
			at.metered(*e.Quota)
		}
	case model.Used:
		if e.Usage != nil {
			at.used(*e.Usage)
		}
	case model.Retry:
		at.harnessRetries(e.Failure)
	case model.Failed:
		at.harnessFailed(e.Failure)
	case model.TurnEnd:
		at.turnEnded(e.Text)
	}
	return nil
}

func (at *attempt) turnEnded(answer string) {
	if at.emptyReply(answer) {
		at.settle(&task.Failure{Class: task.Transient, Message: "the model's reply was empty"})
		return
	}
	at.modelAnswered()
	at.answer = answer
	at.leaving = false // It has finished before the interrupt reached it.
	at.settle(nil)
}

// emptyReply reports whether a worker's run would end with nothing said and nothing done. That is its
// provider's fault, though most harnesses take it for an answer. But a person may end an interactive
// turn so, and a harness that we have not verified may only be quiet.
func (at *attempt) emptyReply(answer string) bool {
	if !at.prompt.Purpose.Works() || at.Interactive || at.member.agent.Verified == "" {
		return false
	}
	return !at.thread.Begun && !at.spoke && strings.TrimSpace(answer) == ""
}

func (at *attempt) harnessFailed(failure *model.Failure) {
	switch {
	case at.settled:
		return
	case at.switching, at.leaving: // we interrupted it
		at.settle(nil)
	default:
		at.signalled = failure != nil && failure.Code == model.Signalled
		at.settle(at.classify(failure))
	}
}

func (at *attempt) toolEnded(t *model.Tool) error {
	if at.Isolated {
		at.outputs.add(t.Output)
	}
	if t.Failed || t.Subagent != "" { // A change of model would cut a subagent's work short.
		return nil
	}
	switch t.Effect {
	case model.Plans:
		at.thread.Listed = at.thread.Listed || at.strong(model.FirstEdit)
	case model.Edits:
		at.edited = true
		return at.switchAfterEdit()
	}
	return nil
}

func (at *attempt) used(u model.Usage) {
	if u.Output > 0 {
		at.modelAnswered()
	}
	at.requests++
	u = at.priced(u)
	at.Usage, at.Unbooked = at.Usage.Plus(u), at.Unbooked.Plus(u)
	at.history.Usage = at.history.Usage.Plus(u)
	at.kill(watchdog.Overspent(at.budget, at.history.Usage))
	at.saveSoon()
}

// modelAnswered takes in that the model has answered a request. If that was in doubt, other runs may now return to it.
func (at *attempt) modelAnswered() {
	if at.settled {
		return
	}
	at.retrying, at.retried = nil, 0
	if at.member.probe != nil {
		if err := health.Update(at.Home, func(t health.Table) health.Table { return t.Lift(at.member.key, at.asked) }); err != nil {
			at.notice("%v", err)
		}
		at.member.release()
	}
}

// testsInference reports whether the model is being asked in spite of a cooldown that was only inferred, and has yet to answer.
func (at *attempt) testsInference() bool {
	c := at.member
	return c.Inferred && c.probe != nil && at.asked.Before(c.Cooldown.Until)
}

// harnessRetries decides whether to let the harness go on with a retry of its own.
func (at *attempt) harnessRetries(failure *model.Failure) {
	if at.settled {
		return
	}
	n, said := at.retried+1, *cmp.Or(failure, &model.Failure{})
	// A harness's own back-off starts short. Only a longer delay is the provider's word.
	if said.RetryAfter.D() <= time.Duration(n)*10*time.Second {
		said.RetryAfter = 0
	}
	at.retrying = at.classify(&said)
	if at.retrying.Class == task.Unknown || at.retrying.Class == task.Aborted {
		at.retrying.Class = task.Transient // as the harness has judged it
	}
	if at.testsInference() && at.retrying.Class != task.Overflow { // An overflow's retry is the harness compacting.
		at.end(at.retrying)
		return
	}
	fallback := at.anyOther(func(c *candidate) bool { return c.String() != at.member.String() || !onEveryAccount(at.retrying) })
	if at.trial && at.retrying.Class != task.Auth { // A trial reports a failure as soon as a run would move on from it.
		fallback = true
	}
	if health.AllowRetry(*at.retrying, n, fallback, at.state, at.settings.Recovery, time.Now()) {
		at.retried = n
	} else {
		at.end(at.retrying)
	}
}

// classify says what a harness's failure means.
func (at *attempt) classify(failure *model.Failure) *task.Failure {
	said := *cmp.Or(failure, &model.Failure{})
	said.Message = clip(cmp.Or(said.Message, said.Code, "the harness gave no reason"), maxMessage)
	f := health.Interpret(said, time.Now())
	before := at.member.Cooldown
	repeated := before != nil && before.Message == f.Message
	if repeated && before.Class.Passes() && !f.Class.Passes() { // The provider is late with the reset that it named.
		f.Class = before.Class
	}
	at.refusedByWindow(&f)
	return &f
}

// clip returns at most n bytes of text, in memory of their own.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}
