// Package audit judges a run's work: first by what needs no judgement, then by its checks, and
// last by a model whose approval counts only when its evidence is real.
//
// The first step that decides ends an audit. What may be honest decides nothing, and is a flag.
// Three things hold throughout. No content is held whole: objects, the diff and the evidence are
// read as streams, and the number of files has a limit. The change is read before
// anything is run or asked, so that its secrets are known in time to be withheld. An objection
// outlives the answer that made it, even a void one.
package audit

import (
	"cmp"
	"context"
	"errors"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Options says how to audit. The zero values are the defaults.
type Options struct {
	ChecksOnly   bool
	Independent  bool // a model that did some of the work gives no verdict
	Again        bool
	Rework       int           // how often a task may be sent back, over all its stored rounds
	CheckTimeout time.Duration // for each check
	Timeout      time.Duration // how long to wait while every auditor is cooling down
	Auditor      model.Chain   // in place of the configured one
	Notice       func(format string, args ...any)
	Step         func(format string, args ...any) // hears of each long step as it begins
	OnCooling    func(until time.Time)            // hears that every auditor is cooling down, before the wait
}

func (o Options) notice(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(format, args...)
	}
}

func (e *examination) step(what string) {
	if e.Step != nil {
		e.Step("%s: %s", e.task.ID, what)
	}
}

// accepts reports whether a stored audit is as thorough as the one asked for.
func (o Options) accepts(a *task.Audit) bool {
	if a.Verdict != task.Approved || a.Overruled || o.ChecksOnly {
		return true
	}
	independent := a.Independent != nil && *a.Independent
	return !a.ChecksOnly && (independent || !o.Independent)
}

// Due reports whether Judge would examine a run's work, and not go by the stored audit.
func (o Options) Due(t *task.Task, asked time.Time) bool {
	last := t.Audit
	switch {
	case t.IsLanded() && !o.Again:
		return false
	case t.Verdict() == "" || !o.accepts(last) || t.CheckTimeoutRaised(o.CheckTimeout):
		return true
	case last.At.After(asked): // Another process has made it while this one waited.
		return false
	}
	return o.Again || last.Verdict == task.NoVerdict
}

// Judge audits a run's present commit, unless that has a verdict, and stores the result. The
// caller holds the run's step lock, for which it has waited since asked. When Judge sends a
// disapproval back for rework, it returns at once with no error. Otherwise the error says why
// the task cannot go on.
func Judge(ctx context.Context, q queue.Queue, id string, o Options, asked time.Time) (*task.Task, error) {
	for {
		t, err := q.Load(id)
		if err != nil {
			return t, err
		}
		if err := Ready(t); err != nil || (t.IsLanded() && !o.Again) {
			return t, err
		}
		a, err := nextRound(ctx, q.Store, t, o, asked)
		if err != nil {
			return t, err
		}
		if t, err = conclude(ctx, q, t, a, o); !errors.Is(err, errOvertaken) {
			return t, err
		}
		o.notice("%s: the audit of %.12s is void, because %v", id, a.Commit, err)
	}
}

// nextRound returns the audit that is to stand: the stored one, or a new one.
func nextRound(ctx context.Context, store runs.Store, t *task.Task, o Options, asked time.Time) (*task.Audit, error) {
	if last := t.Audit; !o.Due(t, asked) {
		if !last.SentBack {
			return last, nil
		}

		// The rework has changed nothing, so the findings are the same.
		return following(last, task.Audit{
			Verdict: last.Verdict, Reason: last.Reason, Subject: last.Subject, Diff: last.Diff, Checks: last.Checks,
			Flags: last.Flags, Items: last.Items, Fixes: last.Fixes, Auditor: last.Auditor, Independent: last.Independent,
			CheckTimeout: last.CheckTimeout,
		}), nil
	}
	journal := store.Journal(t.ID)
	defer journal.Close()
	e := examination{Options: o, home: store.Home, task: t, dir: store.Dir(t.ID, "audit"), round: roundAfter(t.Audit), journal: journal}
	a, err := e.run(ctx)
	if err != nil {
		return nil, err
	}
	return following(t.Audit, a), nil
}

// AtRest reports whether a run has got as far as it can by itself.
func AtRest(t *task.Task) bool { return t.Run.Settled() && !told(t.Run) }

// told reports whether an idle agent is about to start on a message.
func told(r *task.Run) bool { return r.State == task.Idle && len(r.Unanswered()) > 0 }

// Ready says why a run has no work to judge, or returns nil.
func Ready(t *task.Task) error { return cmp.Or(finished(t), t.RejectionError()) }

// finished says why a run's worker is not done, or returns nil.
func finished(t *task.Task) error {
	if r := t.Run; r.State == task.Finished || (r.State == task.Idle && !told(r)) {
		return nil
	}
	return cmp.Or(t.Err(), fault.TryLater(fault.Unfinished, "is still %s; control wait %s waits for it", t.Run.State, t.ID))
}
