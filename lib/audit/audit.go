// Package audit judges a run's work: first by what needs no judgement, then by its checks, and
// last by a model whose approval counts only when its evidence is real.
package audit

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/runs"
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

	slots chan struct{} // bounds the audits in progress; waiting for a worker takes none
}

func (o Options) notice(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(format, args...)
	}
}

func (e *exam) step(what string) {
	if e.Step != nil {
		e.Step("%s: %s", e.task.ID, what)
	}
}

// accepts reports whether a stored audit is as thorough as the one asked for.
func (o Options) accepts(a *task.Audit) bool {
	if a.Verdict != task.Approved || a.Overruled || o.ChecksOnly {
		return true
	}
	return !a.ChecksOnly && (!o.Independent || a.Independent != nil && *a.Independent)
}

// All is Run for each task as its work ends, with at most jobs audits in progress.
func All(ctx context.Context, store runs.Store, tasks <-chan *task.Task, jobs int, o Options, done func(before, after *task.Task, err error)) error {
	o.slots = make(chan struct{}, jobs)
	var audits sync.WaitGroup
	defer audits.Wait()
	_, err := runs.Waiter{Store: store, Until: atRest, Done: func(t *task.Task, _ error) {
		audits.Go(func() {
			if after, err := Run(ctx, store, t.ID, o); ctx.Err() == nil {
				done(t, after, err)
			}
		})
	}}.Wait(ctx, tasks)
	return err
}

// Run waits for a run's work, audits it, and does so again after each rework.
func Run(ctx context.Context, store runs.Store, id string, o Options) (*task.Task, error) {
	for {
		if t, err := store.Await(ctx, id, atRest); err != nil {
			return t, err
		}
		t, err := Once(ctx, store, id, o)
		if !fault.Is(err, fault.Unfinished) && (err != nil || t.Verdict() != task.Disapproved || t.IsLanded()) {
			return t, err
		}
		o.Again = o.Again && err != nil
	}
}

// Once audits a run's present commit, unless that has a verdict, and stores the result. When it
// sends a disapproval back for rework, it returns at once with no error. Otherwise the error
// says why the task cannot go on.
func Once(ctx context.Context, store runs.Store, id string, o Options) (*task.Task, error) {
	asked := task.Now()
	if o.slots != nil {
		select {
		case o.slots <- struct{}{}:
			defer func() { <-o.slots }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	t, err := store.Load(id)
	if err != nil || t.Run.Removed { // taking the lock would bring its directory back
		return t, err
	}
	lock, err := store.LockAudit(ctx, id)
	if err != nil {
		return t, err
	}
	defer lock.Release()
	for {
		if t, err = store.Refresh(id); err != nil {
			return t, err
		}
		if err := ready(t); err != nil || t.IsLanded() && !o.Again {
			return t, err
		}
		a, err := nextRound(ctx, store, t, o, asked)
		if err != nil {
			return t, err
		}
		if t, err = conclude(ctx, store, t, a, o); !errors.Is(err, errOvertaken) {
			return t, err
		}
		o.notice("%s: the audit of %.12s is void, because %v", id, a.Commit, err)
	}
}

// nextRound returns the audit that is to stand: the stored one, or a new one.
func nextRound(ctx context.Context, store runs.Store, t *task.Task, o Options, asked time.Time) (*task.Audit, error) {
	if last := t.Audit; t.Verdict() != "" && o.accepts(last) && !t.CheckTimeoutRaised(o.CheckTimeout) {
		switch {
		case last.SentBack && !o.Again: // the rework changed nothing, so the findings are the same
			return following(last, task.Audit{
				Verdict: last.Verdict, Reason: last.Reason, Subject: last.Subject, Diff: last.Diff, Checks: last.Checks,
				Flags: last.Flags, Items: last.Items, Fixes: last.Fixes, Auditor: last.Auditor, Independent: last.Independent,
				CheckTimeout: last.CheckTimeout,
			}), nil
		case last.At.After(asked): // by the process whose lock we waited for
			return last, nil
		case last.Verdict != task.NoVerdict && !o.Again:
			return last, nil
		}
	}
	journal := store.Journal(t.ID)
	defer journal.Close()
	e := exam{Options: o, home: store.Home, task: t, dir: store.Dir(t.ID, "audit"), round: roundAfter(t.Audit), journal: journal}
	a, err := e.hold(ctx)
	if err != nil {
		return nil, err
	}
	return following(t.Audit, a), nil
}

// atRest reports whether a run has got as far as it can by itself.
func atRest(t *task.Task) bool { return t.Run.Settled() && !told(t.Run) }

// told reports whether an idle agent is about to start on a message.
func told(r *task.Run) bool { return r.State == task.Idle && len(r.Unanswered()) > 0 }

// ready says why a run has no work to judge, or returns nil.
func ready(t *task.Task) error {
	if r := t.Run; r.State == task.Finished || r.State == task.Idle && !told(r) {
		return nil
	}
	return cmp.Or(t.Err(), fault.TryLater(fault.Unfinished, "is still %s; control wait %s waits for it", t.Run.State, t.ID))
}

// outcome is the error that a verdict puts on a task.
func outcome(a *task.Audit) error {
	switch a.Verdict {
	case task.Approved:
		return nil
	case task.Disapproved:
		return fault.Fail(fault.Disapproved, "disapproved: %s", a.Reason)
	case task.Impossible:
		return fault.NeedPerson(fault.Impossible, "the auditor finds it impossible: %s; control amend changes the task", a.Reason)
	}
	return fault.TryLater(fault.NoVerdict, "no verdict: %s; audit-run tries again", a.Reason)
}
