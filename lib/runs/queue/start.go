package queue

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// LockFD is the descriptor on which a process that the queue starts is handed its lock.
const LockFD = 3

// reservation is a run that is recorded as supervised, and the lock that its supervisor is to
// have. The lock is handed over held, so the run never looks lost.
type reservation struct {
	task *task.Task
	lock *disk.Lock
}

// reserve needs the queue's lock. It reserves nothing if the run's lock has an owner, or the
// run has changed since it was read.
func (q Queue) reserve(seen *task.Task) (reservation, error) {
	lock, err := q.LockSupervisor(seen.ID)
	if lock == nil {
		return reservation{}, err
	}
	t, err := q.recordStart(seen)
	if err == nil {
		return reservation{t, lock}, nil
	}
	lock.Release()
	if errors.Is(err, errChanged) || errors.Is(err, lifecycle.ErrRefused) {
		return reservation{}, nil
	}
	return reservation{}, ignoreAbsent(err)
}

func (q Queue) recordStart(seen *task.Task) (*task.Task, error) {
	if err := disk.Touch(q.Home.State(runs.LiveIndex, seen.ID)); err != nil {
		return nil, err
	}
	return q.Record(seen.ID, unchanged(seen), lifecycle.Start{})
}

// startAll gives each reservation its supervisor, or records why it has none.
func (q Queue) startAll(reserved []reservation) (allStarted bool, err error) {
	launch := q.Launch
	if launch == nil {
		launch = q.launch
	}
	allStarted = true
	for _, r := range reserved {
		if cause := launch(r.task, r.lock); cause != nil {
			allStarted = false
			err = errors.Join(err, q.failStart(r.task, cause))
		}
		r.lock.Release()
	}
	return allStarted, err
}

func (q Queue) launch(t *task.Task, lock *disk.Lock) error {
	env, err := q.Env(t.ID)
	if err != nil {
		return err
	}
	flag := "--supervise"
	if t.Run.Mode == task.Tmux && !t.Run.Finishing() {
		flag = "--open-window"
	}

	// Under Slurm one host has hundreds of supervisors, and Go keeps some of the memory that more cores or garbage
	// have once taken. A supervisor gives its programs the run's own environment, so they do not inherit this.
	if settings, err := q.Home.Settings(); err == nil && settings.Slurm != nil && flag == "--supervise" {
		env = append(env, "GOMAXPROCS=1", "GOGC=40")
	}
	return q.detachSpawn([]string{flag, t.ID}, env, lock, q.Dir(t.ID, "supervisor.log"))
}

// failStart needs the run's lock.
func (q Queue) failStart(t *task.Task, cause error) error {
	cause = fmt.Errorf("cannot start its supervisor: %w", cause)
	var e lifecycle.Event = lifecycle.Fail{Err: cause}
	if t.Run.Finishing() {
		e = lifecycle.Leave{Err: cause}
	}
	_, err := q.Record(t.ID, nil, e)
	return err
}

// detachSpawn starts the spawn binary with hidden flags, to outlive this process.
func (q Queue) detachSpawn(args, env []string, lock *disk.Lock, logPath string) error {
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return err
	}
	log, err := disk.Open(logPath, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(spawn, append(args, "--home", q.Home.Dir)...)
	cmd.Dir = q.Home.Dir
	cmd.Env = env
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{lock.File()}
	return proc.Detach(cmd)
}

// StartHere makes this process the supervisor of a foreground run, which the queue leaves alone.
func (q Queue) StartHere(id string) (*disk.Lock, error) {
	var r reservation
	err := q.locked(func() error {
		t, err := q.Load(id)
		if err == nil && t.Run.State == task.Queued && t.Run.Mode == task.Foreground {
			r, err = q.reserve(t)
		}
		if err == nil && r.lock == nil {
			return fault.Fail(fault.Live, "is %s already; stop it, then spawn it with --retry --foreground", t.Run.Doing())
		}
		return err
	})
	return r.lock, err
}
