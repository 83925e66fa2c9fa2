// Package job starts a run's agents, setup and checks: on this host, or as Slurm jobs.
//
// A job works under a lease, which is a locked file in the home. On the node, a warden runs the
// program, ends it as soon as the lock is free, and writes in that file when it began and how it
// ended. So a program outlives neither a stop nor its submitter, even where Slurm cannot reach it.
//
// Start returns only when the program runs, so no clock of its caller's counts time in the queue. End
// tells a job that Slurm has ended from a program that failed. If the warden never writes an ending, the
// program may still be running somewhere, and its directory is fenced: replaced by a copy. In the
// program's mount namespace, that copy is read-only.
package job

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"fleetkit/lib/confine"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
	"fleetkit/lib/slurm"
	"fleetkit/lib/task"
)

// Job is one start of a program.
type Job struct {
	// Scratch is a directory that the program must be able to write to, even if it lies beside its checkout.
	Scratch string

	home    *home.Home
	task    string // its id. Without one, the program runs on this host.
	dir     string // the checkout in which it works
	purpose confine.Purpose

	submitted *submission // It is nil for a program on this host.
	freed     time.Time   // when memory was last given back
}

// For returns the job for a program that is to run under a policy.
func For(policy confine.Policy, purpose confine.Purpose) *Job {
	j := &Job{purpose: purpose}
	j.home, j.task, j.dir = policy.Subject()
	return j
}

// Check refuses a home whose settings name a way to start programs that this host lacks.
func Check(h *home.Home) error {
	settings, err := h.Settings()
	if err != nil {
		return err
	}
	if settings.Slurm != nil {
		if err := slurm.Installed(); err != nil {
			return fault.Refuse(fault.Slurm, `%s has "slurm", but %v`, h.Config("fleet.json"), err)
		}
	}
	if len(settings.Wrap) > 0 {
		_, err = confine.FindPrefix(h, settings.Wrap)
	}
	return err
}

// IsInside reports whether this process is part of one of a home's Slurm jobs. A supervisor that it started would
// be on the wrong host, could write to no checkout, and would end with the job.
func IsInside(h *home.Home) bool {
	name := os.Getenv(slurm.NameVariable)
	return name != "" && exists(h.State(leases, name))
}

// Start is proc.Start, in the place that the home's settings give. The caller is to call End once the process is done.
func (j *Job) Start(ctx context.Context, cmd *exec.Cmd) (*proc.Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if j.task == "" {
		return proc.Start(cmd)
	}
	settings, err := j.home.Settings()
	if err != nil {
		return nil, err
	}
	if settings.Slurm == nil {
		return proc.Start(cmd)
	}
	j.submitted, err = j.submitUntilBegun(ctx, cmd, settings)
	if err != nil {
		j.record(nil)
		return nil, err
	}
	j.record(j.Place())
	return j.submitted.srun, nil
}

// Place names the job and its node, or is nil for a program on this host.
func (j *Job) Place() *task.Job {
	if j.submitted == nil {
		return nil
	}
	return &task.Job{ID: j.submitted.begun.ID, Node: j.submitted.begun.Node}
}

// Lost is the error for a job that was ended by Slurm or by its node's failure. That says nothing
// about the program, whose directory is fit to start it in again.
type Lost struct {
	task.Job
	Said string // by Slurm
}

func (l *Lost) Error() string {
	return fmt.Sprintf("the Slurm job %s on %s was lost (%s)", l.ID, l.Node, cmp.Or(l.Said, "with no word from Slurm"))
}

// End lets go of a job whose process is done. The error is a Lost, or says why the program has not run
// or its directory is not fit for use.
func (j *Job) End() error {
	s := j.submitted
	if s == nil {
		return nil
	}
	defer j.record(nil)
	last, err := s.close()
	switch {
	case err != nil:
		return err
	case s.cause != nil:
		return s.cause
	case last.Ending == unstarted:
		return fault.Refuse(fault.Slurm, "the job cannot start on the node %s: %s", last.Node, last.Why)
	case last.Fenced: // If we have stopped it for hanging, its node's failure was the cause of that.
	case s.stopped.Load() && last.Ending != signalled:
		return nil
	case last.Ending == unheld:
		return j.errNotShared("a lock that is taken here does not show on the node " + last.Node)
	case last.Ending == exited && s.relayed(last):
		return nil
	}
	return &Lost{Job: *j.Place(), Said: slurm.Complaint(s.said.String())}
}

func (j *Job) errNotShared(why string) error {
	return fault.Refuse(fault.Slurm, "%s; every node needs the home at %s, on a file system that shares locks", why, j.home.Dir)
}
