package checkout

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Limits on a task's commands.
const (
	SetupTimeout = 30 * time.Minute
	keptOutput   = 4 << 10
)

// TimedOut is the exit status of a command that was stopped for taking too long, as timeout(1) has it.
const TimedOut = 124

// RaiseLimit is the next step for a person whose check timed out.
const RaiseLimit = "check_timeout in the task raises the limit"

// Checks runs every command, and once more each that fails without timing out. The error
// is for a command that could not be run at all.
//
// The second try starts from the checkout as it was before the first, since a check that fails
// may write what it then passes by. The commands before it are repeated too, for what they build.
func (c Checkout) Checks(ctx context.Context, commands []string, timeout time.Duration) ([]task.Check, error) {
	try := func() ([]task.Check, error) { return c.tryChecks(ctx, commands, timeout) }
	return againIfLost(try, c.Restore)
}

func (c Checkout) tryChecks(ctx context.Context, commands []string, timeout time.Duration) ([]task.Check, error) {
	if err := c.save(ctx); err != nil {
		return nil, err
	}
	var results []task.Check
	retried := 0
	for i, command := range commands {
		result, err := c.tryCheck(ctx, command, fmt.Sprintf("check-%d.log", i+1), timeout)
		if err != nil {
			return results, err
		}
		results = append(results, result)
		if result.Exit != 0 && result.Exit != TimedOut {
			retried = i + 1
		}
	}
	return results, c.retry(ctx, results[:retried], timeout)
}

// retry runs checks a second time, and replaces the results of those that had failed.
func (c Checkout) retry(ctx context.Context, results []task.Check, timeout time.Duration) error {
	if len(results) == 0 {
		return nil
	}
	if err := c.Restore(); err != nil {
		return err
	}

	// Restore has used up the copy, and a job that is lost would need it again.
	if results[0].Job != nil {
		if err := c.save(ctx); err != nil {
			return err
		}
	}
	for i, first := range results {
		if first.Exit == TimedOut {
			continue
		}
		second, err := c.tryCheck(ctx, first.Run, fmt.Sprintf("check-%d-retry.log", i+1), timeout)
		if err != nil {
			return err
		}
		if first.Exit != 0 {
			second.Flaky = second.Exit == 0
			results[i] = second
		}
	}
	return nil
}

// Check runs one command once, in the checkout as it is, with its output in the named log.
func (c Checkout) Check(ctx context.Context, command, logName string, timeout time.Duration) (task.Check, error) {
	try := func() (task.Check, error) { return c.tryCheck(ctx, command, logName, timeout) }
	return againIfLost(try, inPlace)
}

func (c Checkout) tryCheck(ctx context.Context, command, logName string, timeout time.Duration) (task.Check, error) {
	result, err := c.run(ctx, confine.Check, command, logName, timeout)
	if err == nil && endedFromOutside(result) {
		err = fault.Fail(fault.Lost, "`%s` was ended by a signal, with status %d, which says nothing about the work", command, result.Exit)
	}
	return result, err
}

// Measure runs a command once, and also returns the end of its stdout alone.
func (c Checkout) Measure(ctx context.Context, command string, timeout time.Duration) (result task.Check, stdout string, err error) {
	// The shell makes the copy, so that stdout and stderr still share one pipe and keep their order.
	path := filepath.Join(c.Logs, "measure.out")
	out, err := disk.Open(path, os.O_RDONLY)
	if err != nil {
		return result, "", err
	}
	defer out.Close()
	c.Policy = c.Policy.With(confine.Grant{Access: confine.Existing, Path: path})
	script := `/bin/sh -c "$0" >"$1"; status=$?; cat "$1"; exit $status`
	try := func() (task.Check, error) {
		return c.run(ctx, confine.Check, script, "measure.log", timeout, command, path)
	}
	result, err = againIfLost(try, inPlace)
	if err == nil && endedFromOutside(result) {
		err = fault.Fail(fault.Lost, "the measure was ended by a signal, with status %d, which says nothing about the work", result.Exit)
	}
	if err != nil {
		return result, "", err
	}
	result.Run = command
	tail := &proc.Tail{Max: keptOutput}
	_, err = io.Copy(tail, out)
	return result, tail.String(), err
}

// endedFromOutside reports whether a command was ended as a shutdown or a closing session ends one.
// Our own signals come with an error or as TimedOut. KILL is not among these, since work that takes
// all the memory brings that on itself.
func endedFromOutside(result task.Check) bool {
	signal := syscall.Signal(result.Exit - 128)
	return signal == syscall.SIGTERM || signal == syscall.SIGHUP
}

// Failure describes the first check that failed, in a line, or returns "".
func Failure(checks []task.Check) string {
	for _, c := range checks {
		if c.Exit == 0 {
			continue
		}
		failure := strings.TrimSuffix(fmt.Sprintf("`%s` exited with status %d: %s", c.Run, c.Exit, Gist(c)), ": ")
		if c.TimedOutAfter > 0 {
			failure += "; " + RaiseLimit
		}
		return failure + confine.Explain(c.Denied)
	}
	return ""
}

// Gist says in a line what a failed command has said of its failure.
func Gist(c task.Check) string {
	if c.TimedOutAfter > 0 {
		return proc.End(c.Output) // That is where it hung.
	}
	return cmp.Or(c.FailingLine, proc.Gist(c.Output))
}

// Report describes every check that failed, for a worker to act on.
func Report(checks []task.Check) string {
	var parts []string
	for _, c := range checks {
		if c.Exit != 0 {
			// Indented output cannot close a code fence that the report is put in.
			output := "    " + strings.ReplaceAll(c.Output, "\n", "\n    ")
			parts = append(parts, fmt.Sprintf("Command: %s\nExit code: %d%s\nThe end of its output:\n\n%s", c.Run, c.Exit, confine.Explain(c.Denied), output))
		}
	}
	return strings.Join(parts, "\n\n")
}
