// Package supervise carries one run from its start to its next rest.
//
// The supervisor keeps nothing that matters in memory: each step is read from the record and
// written back to it, so its successor can go on from any moment.
package supervise

import (
	"context"
	"crypto/rand"
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/console"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

type supervisor struct {
	store   runs.Store
	id      string
	journal *runs.Journal

	live       atomic.Pointer[liveTurn]
	delivering sync.Mutex
	cut        atomic.Pointer[context.CancelCauseFunc] // ends the worker's attempts
	rung       chan struct{}

	// For an interactive run.
	terminal   *console.Console
	desk       *harness.Terminal
	unanswered bool // the latest turn was interrupted
}

func newSupervisor(store runs.Store, id string, terminal *console.Console) *supervisor {
	return &supervisor{store: store, id: id, journal: store.Journal(id), terminal: terminal, rung: make(chan struct{}, 1)}
}

var errStopped = errors.New("stopped by a person")

// Run supervises a run whose lock the caller holds. If ctx ends first, as at a shutdown,
// the run is left lost, to be resumed.
func Run(ctx context.Context, store runs.Store, id string, lock *disk.Lock) error {
	return newSupervisor(store, id, nil).supervise(ctx, lock)
}

func (s *supervisor) supervise(ctx context.Context, lock *disk.Lock) error {
	debug.SetGCPercent(40) // many supervisors live for hours, and each has time to spare
	err := s.run(ctx)
	s.journal.Close()
	lock.Release()
	if ctx.Err() != nil {
		return err
	}
	return errors.Join(err, s.advanceQueue())
}

// advanceQueue starts what can start now, by settings that may have changed since the run began.
func (s *supervisor) advanceQueue() error {
	_, err := runs.Store{Home: s.store.Home}.Advance()
	return err
}

func (s *supervisor) run(process context.Context) error {
	bell, err := s.store.Bell(s.id)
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
	if s.terminal != nil {
		s.furnish(t)
	}
	go s.listen(ctx, bell, stop)

	if !t.Run.Finishing() {
		outcome := s.work(ctx)
		if s.desk != nil {
			s.desk.Close()
		}
		if left := t.Run.Family.Sweep(); len(left) > 0 {
			s.journal.Note("processes %v outlived SIGKILL", left)
		}
		if process.Err() != nil {
			return nil
		}
		if t, err = s.settle(outcome); err != nil {
			return err
		}
		// Whoever lifted a cooldown before the record said waiting could not wake this run.
		if cooling, ok := errors.AsType[ask.Cooling](outcome); ok && cooling.Lifted(s.store.Home) {
			t, err = s.update(func(r *task.Run) { r.WakeAt = time.Time{} })
		}
		if err != nil || !t.Run.Finishing() {
			return err
		}
		if _, err := s.store.Advance(); err != nil { // the slot is free already
			s.journal.Note("%v", err)
		}
	}
	outcome := s.finish(ctx, t)
	if process.Err() != nil {
		return nil
	}
	return s.leave(outcome)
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
	env, err := s.store.Env(s.id)
	if err != nil {
		return nil, err
	}
	if s.terminal != nil {
		env = inTerminal(env)
	}
	family := proc.Family{Mark: rand.Text()}
	proc.Become(env, family.Mark)
	proc.Adopt()
	return s.update(func(r *task.Run) { r.Family = family })
}

func (s *supervisor) update(change func(*task.Run)) (*task.Task, error) {
	return s.store.Update(s.id, func(t *task.Task) error {
		change(t.Run)
		return nil
	})
}

// settle records how the work ended. It decides under the record's lock, so a message or a
// stop that arrives at the last moment is not missed.
func (s *supervisor) settle(outcome error) (*task.Task, error) {
	return s.store.Change(s.id, func(t *task.Task) error {
		r := t.Run
		cooling, isCooling := errors.AsType[ask.Cooling](outcome)
		switch {
		case r.Stop:
			r.Enter(task.Stopped, "")
		case isCooling:
			r.Enter(task.Waiting, cooling.Reason)
			r.WakeAt = cooling.Until
			r.Background()
		case outcome != nil && fault.From(outcome).Exit == fault.ExitPerson:
			r.Enter(task.Blocked, outcome.Error())
		case outcome != nil:
			r.Enter(task.Failed, outcome.Error())
		case len(r.Unanswered()) > 0 || r.Relaunch.Is(task.Asked):
			r.Requeue()
		case r.Question != "":
			r.Enter(task.Blocked, "")
		default:
			if r.Enter(task.Finished, ""); r.Finish != nil {
				r.Finish.Due, r.Finish.Error = true, nil
			}
		}
		if r.Stop, r.Interrupt, r.Activity, r.Supervised = false, false, "", r.Finishing(); !r.Supervised {
			r.Family = proc.Family{}
		}
		if r.Reason != "" {
			s.journal.Note("%s: %s", r.State, r.Reason)
		}
		return nil
	})
}
