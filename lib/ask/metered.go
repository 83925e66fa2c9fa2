package ask

import (
	"cmp"
	"time"

	"fleetkit/lib/ask/quota"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// metered takes in what the harness has said of its account, for this run and all the others.
func (at *attempt) metered(q model.Quota) {
	c, now := at.member, time.Now().UTC()
	q.Provider = cmp.Or(q.Provider, c.key.Provider)
	at.said = quota.Believed(q, now)
	requests := max(1, at.requests) // claude reports the quota before it counts the request.
	at.requests = 0
	err := quota.Update(at.Home, func(t quota.Table) quota.Table {
		return t.NoteRequests(quota.AccountOf(c.agent), q, requests, now)
	})
	if err == nil { // The hold is the one that the next choice will find.
		at.hold, err = at.holdOf(c, at.answering())
	}
	if err != nil {
		at.notice("%v", err)
	}
	if q.Overage {
		at.noteOverage()
	}

	// Some harnesses tell their quota only when a request's tool calls are over. But a full window
	// may announce a refusal, which belongs on the record.
	if _, full := quota.Refusing(q, at.answering()); !full || q.Overage {
		at.leaveIfHeld()
	}
}

func (at *attempt) noteOverage() {
	if !at.Overage {
		at.Overage = true
		at.notice("%s has used up its subscription, and what it does now is paid overage", at.member.name())
		at.saveLive()
	}
}

// answering is served for this attempt, whose latest figures may not be in the history yet.
func (at *attempt) answering() model.Member {
	m := at.served(at.member.Member)
	m.ResolvedID = cmp.Or(at.ServedModel, m.ResolvedID)
	return m
}

// leaveIfHeld interrupts an agent whose account is no longer to be used, between two tool calls,
// so that the next attempt can go on from there. An account that is merely full is left only for
// another, since its provider may let the turn finish.
func (at *attempt) leaveIfHeld() {
	if at.hold == nil || at.settled || at.switching || at.leaving {
		return
	}
	betweenTools := at.afterTool && at.watchdog.Activity() == ""
	if !betweenTools || !time.Now().Before(at.hold.Until) {
		return
	}
	if !at.hold.Chosen && !at.anyOther(func(*candidate) bool { return true }) {
		return
	}
	at.leaving = true
	at.notice("leaving %s: %s", at.member.name(), at.hold.Why)
	at.interrupt()
}

// refusedByWindow puts what the harness has said of a full window in the place of what an error's
// words suggest. That knows the exact reset, and whether other models are out too.
func (at *attempt) refusedByWindow(f *task.Failure) {
	at.limit = nil
	usedUp := f.Class == task.Quota || f.Class == task.Billing
	throttled := f.Class == task.RateLimit && !at.said.Overage // In overage, that is not the window's doing.
	if !usedUp && !throttled {
		return
	}
	window, found := quota.Refusing(at.said, at.answering())
	if !found {
		return
	}
	at.limit = &window
	f.Class = task.Quota
	if window.Resets.After(time.Now()) {
		f.RetryAt = window.Resets
	}
}
