package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/job"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// run runs one command once, with its output in the named log.
func (c Checkout) run(ctx context.Context, purpose confine.Purpose, command, logName string, timeout time.Duration, args ...string) (task.Check, error) {
	result := task.Check{Run: command, Log: filepath.Join(c.Logs, logName)}
	log, err := disk.Open(result.Log, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return result, err
	}
	defer log.Close()
	tail := &proc.Tail{Max: keptOutput}
	bounded := &boundedLog{file: log, rest: proc.Tail{Max: keptLog}}
	defer bounded.finish()
	output := io.MultiWriter(tail, bounded)

	cmd := exec.Command("/bin/sh", append([]string{"-c", command}, args...)...)
	cmd.Dir = c.Dir
	cmd.Env = append(proc.Marked(append(git.Environ(), c.Env...), c.Mark()), "PWD="+c.Dir, "FLEET_BASE="+c.Base, "FLEET_COMMIT="+c.Work)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmp.Or(c.Policy.Wrap(cmd), c.Policy.AddPrefix(cmd, purpose)); err != nil {
		return result, err
	}
	j := job.For(c.Policy, purpose)
	p, err := j.Start(ctx, cmd)
	if err != nil {
		return result, err
	}
	result.Job = j.Place()

	// The limit counts from here, so a wait in Slurm's queue is no part of it.
	tooLong := fmt.Errorf("stopped after the limit of %s", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, tooLong)
	defer cancel()
	err = p.WaitOrStop(ctx)
	if err := j.End(); err != nil {
		return result, err
	}
	result.Exit = proc.ExitCode(err)
	if errors.Is(err, tooLong) {
		result.Exit = TimedOut
		result.TimedOutAfter = jsonx.Duration(timeout)
		fmt.Fprintf(output, "\n(%v)\n", tooLong)
	}
	result.Output = tail.String()
	if result.Exit < 0 {
		return result, err
	}
	if result.Exit == 0 {
		return result, nil
	}
	start, _ := os.ReadFile(result.Log) // Without it, the end of the output is still searched.
	all := string(start) + "\n" + result.Output
	if result.TimedOutAfter == 0 {
		result.FailingLine = proc.FailingLine(all)
	}
	if c.Policy.Confined() {
		result.Denied = confine.Denial(all)
	}
	return result, nil
}

// maxLosses is how many jobs in a row may be lost. More would mean a time limit that is too short, or a person who cancels them.
const maxLosses = 3

// againIfLost repeats a try whose Slurm job was lost, which says nothing about the work. It calls reset in between.
func againIfLost[T any](try func() (T, error), reset func() error) (T, error) {
	for losses := 1; ; losses++ {
		result, err := try()
		lost, isLost := errors.AsType[*job.Lost](err)
		if !isLost {
			return result, err
		}
		if losses == maxLosses {
			return result, fault.Fail(fault.Lost, "%v, as were the %d before it; see that the jobs' time limit is long enough", lost, losses-1)
		}
		if err := reset(); err != nil {
			return result, err
		}
	}
}

// inPlace is the reset for a command that goes on with whatever its lost job has left.
func inPlace() error { return nil }

// keptLog is how much of each end of a command's output is kept in its log.
const keptLog = 4 << 20

// boundedLog writes the start of some output as it comes, and the end when there is no more.
type boundedLog struct {
	file io.Writer
	size int64
	rest proc.Tail
}

// Write never fails: a full disk would otherwise pass for a failure of the command.
func (l *boundedLog) Write(p []byte) (int, error) {
	head := min(int64(len(p)), max(0, keptLog-l.size))
	l.size += int64(len(p))
	if head > 0 {
		_, _ = l.file.Write(p[:head])
	}
	_, _ = l.rest.Write(p[head:])
	return len(p), nil
}

func (l *boundedLog) finish() {
	if l.size > keptLog {
		fmt.Fprintln(l.file, l.rest.String())
	}
}
