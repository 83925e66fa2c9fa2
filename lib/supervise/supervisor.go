// Package supervise carries one run from its start until it next has to wait: through its
// work, or through its stored plan, never both. In between, the queue decides whose turn it is.
//
// A supervisor keeps nothing that matters in memory: each step is read from the record and
// written back to it, so its successor can go on from any moment. It records how to find its
// processes before it starts any, ends them all before it records its leaving, and lets go of the
// run's lock before it advances the queue.
package supervise

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"

	"fleetkit/lib/ask"
	"fleetkit/lib/confine"
	"fleetkit/lib/console"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/job"
	"fleetkit/lib/pipeline"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

type supervisor struct {
	store   queue.Queue
	id      string
	journal *runs.Journal

	justCloned bool // The workspace is new, so it is up to date.
	choseRung  bool

	live       atomic.Pointer[liveTurn]
	delivering sync.Mutex
	cut        atomic.Pointer[context.CancelCauseFunc] // ends the worker's turn, for a relaunch
	rung       chan struct{}

	// For an interactive run.
	console    *console.Console
	terminal   *harness.Terminal
	unanswered bool // the latest turn was interrupted
}

func newSupervisor(store queue.Queue, id string, tty *console.Console) *supervisor {
	return &supervisor{store: store, id: id, journal: store.Journal(id), console: tty, rung: make(chan struct{}, 1)}
}

var errStopped = errors.New("stopped on request")

// Run supervises a run whose lock the caller holds. If ctx ends first, as at a shutdown,
// the run is left lost, to be resumed.
func Run(ctx context.Context, store queue.Queue, id string, lock *disk.Lock) error {
	return newSupervisor(store, id, nil).supervise(ctx, lock)
}

func (s *supervisor) supervise(ctx context.Context, lock *disk.Lock) error {
	leave := confine.Adopt(s.store.Home, task.Caller(s.id))
	err := s.run(ctx)
	leave()
	s.journal.Close()
	lock.Release()
	if ctx.Err() != nil {
		return err
	}
	_, advanceErr := s.store.Advance()
	return errors.Join(err, advanceErr)
}

func (s *supervisor) run(process context.Context) error {
	rings, err := s.store.Bell(s.id).Listen()
	if err != nil {
		return err
	}
	t, err := s.takeOver()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(process)
	defer stop(nil)
	if t.Run.Stop {
		stop(errStopped)
	}
	if s.console != nil {
		s.openTerminal(t)
	}
	go s.listen(ctx, rings, stop)

	var leaving lifecycle.Event
	var outcome error
	if t.Run.SupervisesPlan() {
		leaving = s.finish(ctx, t)
	} else {
		outcome = s.work(ctx)
		leaving = endOfWork(outcome)
	}
	if s.terminal != nil {
		s.terminal.Close()
	}
	if left := t.Run.Family.Sweep(); len(left) > 0 {
		s.journal.Note("processes %v outlived SIGKILL", left)
	}

	// At a shutdown the outcome says nothing about the work, so the run is left to be found lost.
	if process.Err() != nil {
		return nil
	}
	return s.leave(leaving, outcome)
}

// finish carries out the plan that spawn --finish stored.
func (s *supervisor) finish(ctx context.Context, t *task.Task) lifecycle.Event {
	leaving := pipeline.Driver{Queue: s.store, Notice: s.journal.Note}.Finish(ctx, t)
	if leave, ok := leaving.(lifecycle.Leave); ok && leave.Err != nil {
		s.journal.Note("%v", leave.Err)
	}
	return leaving
}

// endOfWork is the event for how the work ended.
func endOfWork(outcome error) lifecycle.Event {
	cooling, isCooling := errors.AsType[ask.Cooling](outcome)
	switch {
	case outcome == nil:
		return lifecycle.Finish{}
	case isCooling:
		return lifecycle.Cool{Until: cooling.Until, Why: cooling.Reason}
	case fault.Is(outcome, fault.Lost):
		return lifecycle.Lose{Why: outcome.Error()}
	case fault.Is(outcome, fault.NeedsUnlanded):
		return lifecycle.AwaitLandings{Why: outcome.Error()}
	case fault.From(outcome).Exit == fault.ExitPerson:
		return lifecycle.Escalate{Err: outcome}
	}
	return lifecycle.Fail{Err: outcome}
}

// leave records the supervisor's last event. The queue is advanced once the run's lock is free.
func (s *supervisor) leave(leaving lifecycle.Event, outcome error) error {
	t, err := s.store.Record(s.id, nil, leaving)
	if err != nil {
		return err
	}
	if t.Run.Reason != "" {
		s.journal.Note("%s: %s", t.Run.State, t.Run.Reason)
	}

	// Whoever lifted a cooldown before the record said waiting could not wake this run.
	cooling, isCooling := errors.AsType[ask.Cooling](outcome)
	if isCooling && t.Run.State == task.Waiting && cooling.Lifted(s.store.Home) {
		_, err = s.store.Record(s.id, nil, lifecycle.Wake{})
	}
	if errors.Is(err, lifecycle.ErrRefused) {
		return nil
	}
	return err
}

// takeOver ends whatever an earlier supervisor left running, and records how to find what
// this one starts before it starts anything.
func (s *supervisor) takeOver() (*task.Task, error) {
	t, err := s.store.Load(s.id)
	if err != nil {
		return nil, err
	}
	if t.Run.Family.Mark != "" {
		t.Run.Family.Sweep()
	}
	if err := job.Reclaim(s.store.Home, t.Run.Worktree); err != nil {
		return nil, err
	}
	env, err := s.store.Env(s.id)
	if err != nil {
		return nil, err
	}
	if s.console != nil {
		env = inTerminal(env)
	}
	family := proc.Family{Mark: rand.Text()}
	proc.Become(env, family.Mark)
	return s.update(func(r *task.Run) { r.Family = family })
}

func (s *supervisor) update(change func(*task.Run)) (*task.Task, error) {
	return s.store.Update(s.id, func(t *task.Task) error {
		change(t.Run)
		return nil
	})
}

// apply makes a change, if one is given, and applies an event in the same write. A queue that
// cannot move is no fault of this run's.
func (s *supervisor) apply(change func(*task.Run), e lifecycle.Event) (*task.Task, error) {
	var heldSlot bool
	first := func(t *task.Task) error {
		heldSlot = t.Run.State.HoldsSlot()
		if change != nil {
			change(t.Run)
		}
		return nil
	}
	t, err := s.store.Record(s.id, first, e)
	if err != nil {
		return t, err
	}

	// A run that only goes on working changes nothing for the others, and a long queue is slow to read.
	if heldSlot && t.Run.State.HoldsSlot() {
		return t, nil
	}
	if _, err := s.store.Advance(); err != nil {
		s.journal.Note("%v", queue.Stalled{Err: err})
	}
	return t, nil
}
