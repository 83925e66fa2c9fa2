package audit

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/task"
)

// judgeFailedChecks decides whose fault the failed checks are. A task's own check is always the
// work's to pass. One of the project's is not, if it fails on the base too.
func (e *examination) judgeFailedChecks(ctx context.Context) error {
	r := e.task.Run
	ownFailure := func(c task.Check) bool { return c.Exit != 0 && e.task.OwnsCheck(c.Run) }
	if expectsChange(e.task) && !slices.ContainsFunc(e.result.Checks, ownFailure) {
		if err := e.checkBase(ctx); err != nil {
			return err
		}
	}
	if failure := checkout.Failure(failedByWork(e.result.Checks)); failure != "" {
		e.decide(task.Disapproved, failure)
		return nil
	}
	e.result.BaseRed = true
	e.decide(task.NoVerdict, fmt.Sprintf("its base, %.12s, fails the project's checks without this work too, so mend the branch first: %s",
		r.BaseCommit, checkout.Failure(e.result.Checks)))
	return nil
}

// checkBase runs the project's checks on the base commit alone. The work's tests are left out, since a new
// test that fails is no fault of the base.
func (e *examination) checkBase(ctx context.Context) error {
	e.step("checking the base, without the work")
	c, err := e.checkout(e.task.Run.BaseCommit)
	if err != nil {
		return err
	}
	defer c.Discard()
	c.Logs = filepath.Join(c.Logs, "base")
	if err := c.Prepare(ctx, e.task); err != nil {
		return fmt.Errorf("on the base, %w", err)
	}

	// A check may need what an earlier one of the project's builds, but never a later one.
	commands := e.task.ProjectChecks().Checks()
	last := 0
	for _, check := range failedByWork(e.result.Checks) {
		last = max(last, slices.Index(commands, check.Run))
	}
	results, err := c.Checks(ctx, commands[:last+1], e.task.CheckTimeout(e.CheckTimeout))
	for i, check := range e.result.Checks {
		if n := slices.Index(commands, check.Run); n >= 0 && n < len(results) {
			e.result.Checks[i].OnBase = onBase(results[n])
		}
	}
	return err
}

func onBase(result task.Check) task.OnBase {
	if result.Exit == 0 {
		return task.PassedOnBase
	}
	return task.FailedOnBase
}

// failedByWork returns the checks that failed, less those that are known to fail on the base too.
func failedByWork(checks []task.Check) []task.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c task.Check) bool { return c.Exit == 0 || c.OnBase == task.FailedOnBase })
}
