package ask

import (
	"context"
	"errors"
	"os/exec"

	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/confine"
	"fleetkit/lib/fault"
	"fleetkit/lib/job"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// placement is where an attempt's harness runs: on this host, or in a Slurm job.
type placement struct {
	*job.Job
	refusal error // why no job could be had, which no other model would change
}

// place returns the policy that starts the harness. Its Start waits for as long as the job is pending.
func (at *attempt) place(ctx context.Context) confine.Policy {
	at.placement.Job = job.For(at.Policy, confine.Agent)
	at.placement.Scratch = at.Scratch
	return at.Policy.StartedBy(func(cmd *exec.Cmd) (*proc.Process, error) {
		p, err := at.placement.Start(ctx, cmd)
		if _, isOurs := errors.AsType[*fault.Error](err); isOurs && ctx.Err() == nil {
			at.placement.refusal = err
		}
		at.Job = at.placement.Place()
		return p, err
	})
}

// endJob lets go of the attempt's job. If that was lost, how the harness seemed to end says nothing: srun
// even exits with status 0 when its node fails.
func (at *attempt) endJob() {
	err := at.placement.End()
	lost, isLost := errors.AsType[*job.Lost](err)
	switch {
	case err == nil:
	case !isLost:
		at.placement.refusal = err
		at.Failure = &task.Failure{Class: task.Aborted, Message: err.Error()}
	case !at.stopped && at.KilledBy != string(watchdog.Budget):
		at.KilledBy = "" // A watchdog may notice a dead node before Slurm does.
		at.signalled = true
		at.Failure = &task.Failure{Class: task.Aborted, Message: lost.Error()}
	}
}
