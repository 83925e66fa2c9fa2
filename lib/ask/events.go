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
	if e.Kind != model.Progress {
		at.Journal.Log(at.number, e)
	}
	if e.Model != "" && e.Model != at.ServedModel {
		at.ServedModel = e.Model
		at.saveSoon()
	}
	if e.Session != "" && e.Session != at.Session {
		if at.Session = e.Session; at.tookUp || !at.thread.Begun || !at.seat.agent.CountsTokens {
			at.adopt()
		}
		at.saveLive()
	}
	at.kill(at.dog.See(e))

	switch e.Kind {
	case model.ToolStart, model.ToolEnd:
		at.works()
		if at.saveSoon(); !at.tookUp {
			at.takeUp()
			at.saveLive()
		}
		if e.Kind == model.ToolEnd && e.Tool != nil {
			return at.toolEnded(e.Tool)
		}
	case model.Used:
		if e.Usage != nil {
			at.used(*e.Usage)
		}
	case model.Retry:
		at.harnessRetries(e.Failure)
	case model.Failed:
		if at.moving { // we interrupted it
			at.settle(nil)
		}
		at.settle(at.read(e.Failure))
	case model.TurnEnd:
		at.works()
		at.answer = e.Text
		at.settle(nil)
	}
	return nil
}

func (at *attempt) toolEnded(t *model.Tool) error {
	if at.Isolated {
		at.outputs.add(t.Output)
	}
	switch {
	case t.Failed:
	case t.Effect == model.Plans:
		at.thread.Listed = at.thread.Listed || at.strong(model.FirstEdit)
	case t.Effect == model.Edits:
		at.edited = true
		return at.move()
	}
	return nil
}

func (at *attempt) used(u model.Usage) {
	if u.Output > 0 {
		at.works()
	}
	u = at.priced(u)
	at.Usage, at.Unbooked = at.Usage.Plus(u), at.Unbooked.Plus(u)
	at.history.Usage = at.history.Usage.Plus(u)
	at.kill(watchdog.Overspent(at.budget, at.history.Usage))
	at.saveSoon()
}

// works takes in that the model has answered a request. If that was in doubt, other runs may now return to it.
func (at *attempt) works() {
	if at.over {
		return
	}
	at.retrying, at.retried = nil, 0
	if at.seat.probe != nil {
		if err := health.Update(at.Home, func(t health.Table) health.Table { return t.Lift(at.seat.key, at.asked) }); err != nil {
			at.notice("%v", err)
		}
		at.release()
	}
}

// harnessRetries decides whether to sit through a retry of the harness's own.
func (at *attempt) harnessRetries(failure *model.Failure) {
	if at.over {
		return
	}
	n, said := at.retried+1, *cmp.Or(failure, &model.Failure{})
	// A harness's own back-off starts short. Only a longer delay is the provider's word.
	if said.RetryAfter.D() <= time.Duration(n)*10*time.Second {
		said.RetryAfter = 0
	}
	if at.retrying = at.read(&said); at.retrying.Class == task.Unknown || at.retrying.Class == task.Aborted {
		at.retrying.Class = task.Transient // as the harness has judged it
	}
	fallback := at.anyOther(func(*seat) bool { return true })
	if health.SitThrough(*at.retrying, n, fallback, at.state, at.settings.Recovery, time.Now()) {
		at.retried = n
	} else {
		at.end(at.retrying)
	}
}

// read says what a harness's failure means.
func (at *attempt) read(failure *model.Failure) *task.Failure {
	said := *cmp.Or(failure, &model.Failure{})
	said.Message = clip(cmp.Or(said.Message, said.Code, "the harness gave no reason"), maxMessage)
	f := &task.Failure{Class: health.Classify(said), Message: said.Message}
	if f.Class.Passes() {
		f.RetryAt = health.Reset(said, time.Now()).Truncate(time.Millisecond)
	}
	return f
}

// clip returns at most n bytes of text, in memory of their own.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}
