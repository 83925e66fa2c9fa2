package runs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// LockFD is the descriptor on which a supervisor or the alarm is handed its lock.
const LockFD = 3

// start gives a run a supervisor, unless its last one is still leaving: that one calls
// Advance as it goes. The lock is handed over held, so the run never looks lost.
func (s Store) start(t *task.Task) (started bool, err error) {
	if t.Run.Mode == task.Foreground && !t.Run.Finishing() { // its terminal is about to seize it
		return false, nil
	}
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return false, err
	}
	lock, t, err := s.occupy(t)
	if lock == nil {
		return false, err
	}
	defer lock.Release()
	env, err := s.Env(t.ID)
	switch {
	case err != nil:
	case t.Run.Mode == task.Tmux && !t.Run.Finishing():
		err = s.openWindow(t, spawn, env, lock)
	default:
		err = s.detach(exec.Command(spawn, "--supervise", t.ID), env, lock, s.Dir(t.ID, "supervisor.log"))
	}
	if err != nil {
		return false, s.failStart(t.ID, fmt.Errorf("cannot start its supervisor: %w", err))
	}
	return true, disk.Remove(s.Home.State("queue", entry(t)))
}

// occupy takes a run's lock, if that is free, and records that the run has a supervisor.
func (s Store) occupy(t *task.Task) (*disk.Lock, *task.Task, error) {
	lock, err := disk.TryAcquire(s.lockPath(t.ID))
	if lock == nil {
		return nil, nil, err
	}
	if err = s.index("live", t.ID); err == nil {
		t, err = s.Update(t.ID, func(t *task.Task) error {
			if t.Run.Supervised, t.Run.WakeAt = true, (time.Time{}); t.Run.State.Pending() {
				t.Run.Enter(task.Starting, "")
			}
			return nil
		})
	}
	if err != nil {
		lock.Release()
		return nil, nil, err
	}
	return lock, t, nil
}

func (s Store) failStart(id string, cause error) error {
	_, err := s.Update(id, func(t *task.Task) error {
		if r := t.Run; r.Finishing() {
			r.Finish.Due, r.Finish.Error = false, fault.From(cause)
		} else {
			r.Enter(task.Failed, cause.Error())
		}
		t.Run.Supervised = false
		return nil
	})
	return err
}

func (s Store) detach(cmd *exec.Cmd, env []string, lock *disk.Lock, logPath string) error {
	log, err := disk.Open(logPath, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Args = append(cmd.Args, "--home", s.Home.Dir)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.ExtraFiles = s.Home.Dir, env, log, []*os.File{lock.File()}
	return proc.Detach(cmd)
}

// setAlarm sees to it that one process, however many runs wait, calls Advance when their time comes.
func (s Store) setAlarm() error {
	lock, err := disk.TryAcquire(s.Home.State("alarm.lock"))
	if lock == nil {
		ring(s.Home.State("alarm.bell"))
		return err
	}
	defer lock.Release()
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return err
	}
	return s.detach(exec.Command(spawn, "--alarm"), os.Environ(), lock, s.Home.State("alarm.log"))
}

// Alarm is that process. It returns when no run waits for a time.
func (s Store) Alarm(ctx context.Context, lock *disk.Lock) error {
	bell, err := listen(s.Home.State("alarm.bell"))
	if err != nil {
		return err
	}
	var cooling health.Table
	for {
		if _, err := os.Stat(s.Home.State("queue")); err != nil { // the home has been deleted
			return err
		}
		earlier := cooling
		if cooling, _ = health.Read(s.Home); cooling.Lacks(earlier) { // another run has found that a model works again
			if err := (Store{s.Home}).Wake(); err != nil {
				fmt.Fprintln(os.Stderr, err)
			}
		}
		var o Outlook
		err := s.locked(func() (err error) {
			now := Store{s.Home} // fleet.json may have been edited during the wait
			if o, err = now.advance(); err == nil && o.WakeAt.IsZero() {
				lock.Release() // under the queue's lock, so that nobody rings for an alarm that is leaving
				return errIdle
			}
			return err
		})
		// Timers stand still while a laptop sleeps, so the clock is looked at every minute.
		pause := time.Minute
		switch {
		case errors.Is(err, errIdle):
			return nil
		case err != nil:
			fmt.Fprintln(os.Stderr, err)
		default:
			pause = min(pause, time.Until(o.WakeAt))
		}
		select {
		case <-time.After(pause):
		case <-bell:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

var errIdle = errors.New("nothing waits")
