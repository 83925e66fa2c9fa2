package supervise

import (
	"context"
	"errors"

	"fleetkit/lib/audit"
	"fleetkit/lib/fault"
	"fleetkit/lib/land"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// finish carries out the pipeline that spawn --finish stored. When the audit or a conflict
// sends the work back, it returns at once: the next supervisor finishes after the rework.
func (s *supervisor) finish(ctx context.Context, t *task.Task) error {
	plan := t.Run.Finish
	t, err := audit.Once(ctx, s.store, s.id, audit.Options{Rework: plan.Rework, ChecksOnly: plan.ChecksOnly, Notice: s.journal.Note})
	if err != nil {
		return stageError("audit-run", err)
	}
	if !plan.Land || t.Run.State != task.Finished {
		return nil
	}
	_, err = land.Land(ctx, s.store, s.id, land.Options{Rework: plan.Rework})
	return stageError("control", err)
}

// stageError names the command whose work failed.
func stageError(stage string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, errStopped) {
		err = fault.Fail(fault.Stopped, "its audit or landing was stopped; continue it with spawn --retry")
	}
	e := fault.From(err)
	e.Stage = stage
	return e
}

// leave records how the stored pipeline ended.
func (s *supervisor) leave(outcome error) error {
	if outcome != nil {
		s.journal.Note("%v", outcome)
	}
	_, err := s.update(func(r *task.Run) {
		r.Finish.Due, r.Finish.Error = false, fault.From(outcome)
		r.Supervised, r.Stop, r.Family = false, false, proc.Family{}
	})
	return err
}
