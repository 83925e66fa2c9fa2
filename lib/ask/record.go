package ask

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// memory is the Journal of a conversation that belongs to no run.
type memory struct{ history task.History }

func (m *memory) Update(change func(*task.History)) error { change(&m.history); return nil }
func (m *memory) Log(int, model.Event)                    {}

// supervised reports whether a purpose's turns are taken by a run's supervisor, whose
// successor must find the recovery state on disk.
func supervised(p task.Purpose) bool { return p.Works() || p == task.Design }

// sameProcess reports whether turns of two purposes are taken by one process. If so, an attempt
// that is still open when a turn begins can only have been left by a crash.
func sameProcess(a, b task.Purpose) bool {
	if supervised(a) {
		return supervised(b)
	}
	return a == b
}

// load reads the history, and closes the attempts that a crash left open.
func (t *turn) load() error {
	purpose := t.prompt.Purpose
	var unbooked []ledger.Entry
	err := t.Journal.Update(func(h *task.History) {
		unbooked = nil
		if purpose.Works() {
			t.thread = h.Thread
			t.thread.Answer = nil // it belongs to the turn before
		}
		if supervised(purpose) {
			t.state = h.Recovery
			t.state.Barred = maps.Clone(h.Recovery.Barred)
		}
		for i := range h.Attempts {
			old := &h.Attempts[i]
			if old.Ended.IsZero() && sameProcess(old.Purpose, purpose) {
				t.closeLost(old)
				unbooked = append(unbooked, t.book(old))
			}
		}
		t.store(h)
	})
	for _, entry := range unbooked {
		err = cmp.Or(err, ledger.Append(t.Home, entry))
	}
	return err
}

func (t *turn) closeLost(old *task.Attempt) {
	old.Ended = task.Now()
	old.Failure = &task.Failure{Class: task.Aborted, Message: "the process that ran it was lost"}
	if old.Purpose.Works() {
		t.thread.Begun, t.thread.Cut = true, cutByCrash // a tool may have run since the last save
	}
}

// save makes a change to the history together with the turn's state.
func (t *turn) save(change func(*task.History)) error {
	return t.Journal.Update(func(h *task.History) {
		change(h)
		t.store(h)
	})
}

// store puts the working copies into the history, for the purposes that keep them there.
func (t *turn) store(h *task.History) {
	if t.prompt.Purpose.Works() {
		h.Thread = t.thread
	}
	if supervised(t.prompt.Purpose) {
		h.Recovery = t.state
		h.Recovery.Barred = maps.Clone(t.state.Barred)
	}
	h.Usage = model.Usage{}
	for _, a := range h.Attempts {
		h.Usage = h.Usage.Plus(a.Usage)
	}
	t.history = task.History{Usage: h.Usage, Attempts: slices.Clone(h.Attempts)}
}

func (t *turn) entry(kind ledger.Kind, a *task.Attempt, message string) ledger.Entry {
	return ledger.Entry{Kind: kind, Task: t.Task, Purpose: a.Purpose, Harness: a.Harness, Account: a.Account, Model: a.Model, Role: a.Role, Message: message}
}

// book returns the ledger's line for the usage that it has yet to get.
func (t *turn) book(a *task.Attempt) ledger.Entry {
	e := t.entry(ledger.Attempt, a, "")
	e.ResolvedID, e.ServedModel = a.ResolvedID, a.ServedModel
	e.Usage = a.Unbooked
	a.Unbooked = model.Usage{}
	e.Overage = a.Overage
	if a.Failure != nil {
		e.Message = fmt.Sprintf("%s: %s", a.Failure.Class, a.Failure.Message)
	}
	return e
}

// record is an attempt's place in the history.
type record struct {
	task.Attempt
	number       int
	asked        time.Time      // when this start of it began
	activeBefore time.Duration  // added to the watchdog's active time, it gives the attempt's
	bookedActive jsonx.Duration // what the ledger has of that, from the attempt's earlier turns
}

// open puts the attempt on the record. A turn that follows the same model's answer extends that attempt.
func (at *attempt) open(session string) error {
	c := at.member
	moved := c.String() != at.state.On || at.changesAccount()
	fellBack := moved && (!c.primary || at.lastFailure != "")
	if c.String() != at.state.On {
		at.state.On = c.String()
		at.state.Retries, at.state.Restarts = 0, 0
	}
	err := at.save(func(h *task.History) {
		n := len(h.Attempts)
		fresh := task.Attempt{
			Purpose: at.prompt.Purpose, Member: c.Member, Account: c.account(), Quota: c.outlook.Figures,
			Skipped: c.skipped, Session: session, Started: task.Now(),
		}
		ours := n > 0 && (fresh.Purpose.Works() || n == at.latest)
		if !ours || !continues(h.Attempts[n-1], fresh) {
			h.Attempts = append(h.Attempts, fresh)
			n++
		}
		a := &h.Attempts[n-1]
		a.Turns++
		a.Ended = time.Time{}
		at.record = record{Attempt: *a, number: n, asked: time.Now(), activeBefore: a.Active.D() - at.watchdog.Active(), bookedActive: a.Active}
	})
	at.latest = at.number
	if err != nil || !fellBack {
		return err
	}
	why := cmp.Or(at.lastFailure, describe(c.skipped))
	at.notice("falling back to %s after %s", c.name(), why)
	return ledger.Append(at.Home, at.entry(ledger.Fallback, &at.Attempt, why))
}

func continues(last, next task.Attempt) bool {
	return last.Failure == nil && last.Purpose == next.Purpose && last.Session == next.Session &&
		last.String() == next.String() && last.Account == next.Account && last.Effort == next.Effort
}

// write saves the attempt as it stands.
func (at *attempt) write(activity string) error {
	at.saveDue = nil
	at.Active = jsonx.Duration((at.activeBefore + at.watchdog.Active()).Round(time.Millisecond))
	return at.save(func(h *task.History) {
		if at.number <= len(h.Attempts) { // the run may have been removed meanwhile
			h.Attempts[at.number-1], h.Activity = at.Attempt, activity
		}
	})
}

// saveSoon has the live figures saved with whatever else changes meanwhile.
func (at *attempt) saveSoon() {
	if at.saveDue == nil {
		at.saveDue = time.After(saveEvery)
	}
}

// saveLive does not end the work if it fails: the next save holds all that this one did.
func (at *attempt) saveLive() {
	if err := at.write(at.watchdog.Activity()); err != nil {
		at.notice("%v", err)
	}
}

// close records the attempt's end.
func (at *attempt) close() error {
	at.Ended = task.Now()
	line := at.book(&at.Attempt)
	err := at.write("")
	line.Active = at.Active - at.bookedActive
	if at.KilledBy != "" {
		err = errors.Join(err, ledger.Append(at.Home, at.entry(ledger.Kill, &at.Attempt, at.KilledBy+": "+at.Failure.Message)))
	}
	return errors.Join(err, ledger.Append(at.Home, line))
}

func (at *attempt) notice(format string, args ...any) {
	at.Journal.Log(at.number, model.Event{Kind: model.Notice, Text: fmt.Sprintf(format, args...)})
}
