package job

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/proc"
	"fleetkit/lib/slurm"
)

// wardenFlag, as its first argument, makes spawn the warden of a program on a node:
//
//	spawn --in-job LEASE apart|merged DIRECTORY PROGRAM +ARGUMENT...
const wardenFlag = "--in-job"

// Slurm carries stdout and stderr apart, so where their order matters they are merged before that.
const (
	streamsApart  = "apart"
	streamsMerged = "merged"
)

// argumentMark is put in front of each of the program's arguments, since srun takes a lone ":" for the start of another job.
const argumentMark = "+"

// wardenArgs returns the arguments that make spawn the warden of a command.
func wardenArgs(lease string, cmd *exec.Cmd) []string {
	streams := streamsApart
	if cmd.Stdout == cmd.Stderr {
		streams = streamsMerged
	}
	args := []string{wardenFlag, lease, streams, cmd.Dir, cmd.Path}
	for _, arg := range cmd.Args[1:] {
		args = append(args, argumentMark+arg)
	}
	return args
}

// commandOf is the reverse of wardenArgs.
func commandOf(streams, dir, program string, marked []string) *exec.Cmd {
	cmd := exec.Command(program)
	for _, arg := range marked {
		cmd.Args = append(cmd.Args, strings.TrimPrefix(arg, argumentMark))
	}
	cmd.Dir = dir // Where Slurm cannot enter it, it starts us in /tmp.

	// Slurm has given us a terminal for output, and the program is to have pipes, as it would on any host.
	type notAFile struct{ io.Writer }
	cmd.Stdin = os.Stdin
	cmd.Stdout = notAFile{os.Stdout}
	cmd.Stderr = notAFile{os.Stderr}
	if streams == streamsMerged {
		cmd.Stderr = cmd.Stdout
	}
	return cmd
}

// noLease begins what the warden says where it has no other way to tell the submitter.
const noLease = "a node cannot write to the job's file in the home"

// cannotRun is the status with which a shell reports a program that it could not start.
const cannotRun = 126

// RunIfWarden returns at once, unless this process is the start of a job. Then it runs the job's
// program for as long as the lease lasts, and exits with its status.
func RunIfWarden() {
	if len(os.Args) < 6 || os.Args[1] != wardenFlag {
		return
	}
	status, err := guard(os.Args[2], commandOf(os.Args[3], os.Args[4], os.Args[5], os.Args[6:]))
	if err != nil {
		fmt.Fprintf(os.Stderr, "spawn: %s: %v\n", noLease, err)
		status = cannotRun
	}
	os.Exit(status)
}

func guard(path string, cmd *exec.Cmd) (status int, err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)

	// This is written before the lock is looked at, so whoever frees the lease and then reads it misses no start.
	if err := addToLease(path, lease{ID: os.Getenv(slurm.JobVariable), Node: os.Getenv(slurm.NodeVariable)}); err != nil {
		return 0, err
	}
	if !disk.Held(path) {
		return cannotRun, addToLease(path, lease{Ending: unheld})
	}
	end := runProgram(path, cmd, signals)
	_ = addToLease(path, end) // Without it, the submitter takes the job for lost.
	return end.Status, nil
}

// runProgram returns its ending when nothing of the program is left.
func runProgram(path string, cmd *exec.Cmd, signals <-chan os.Signal) lease {
	proc.Adopt()
	program, err := startLeased(path, cmd)
	switch {
	case err != nil && !disk.Held(path):
		return lease{Ending: released, Status: cannotRun}
	case err != nil:
		return lease{Ending: unstarted, Status: cannotRun, Why: err.Error()}
	}

	freed := make(chan struct{})
	go func() {
		disk.AwaitFree(path)
		close(freed)
	}()
	how := exited
	select {
	case <-freed:
		how = released
	case <-signals:
		how = signalled
	case <-program.Done():
	}
	program.Stop()
	status := proc.ExitCode(program.Wait())

	// Slurm signals each process of a job in turn, so the program may have had its signal before us. Even status 0
	// does not rule that out, since a script that only waits for its children exits so once they are ended.
	if how == exited {
		time.Sleep(200 * time.Millisecond)
	}
	if how == exited && len(signals) > 0 {
		how = signalled
	}
	return lease{Ending: how, Status: status}
}

// startLeased starts a program as its lease says.
func startLeased(path string, cmd *exec.Cmd) (*proc.Process, error) {
	l, err := readLease(path)
	if err != nil {
		return nil, err
	}

	// Exec would blame the program if its directory were missing.
	for _, needed := range []string{cmd.Dir, cmd.Path} {
		if _, err := os.Stat(needed); err != nil {
			return nil, fmt.Errorf("%w; every node needs the same paths as this host", err)
		}
	}
	if l.Namespace {
		return startInNamespace(path, cmd)
	}
	return proc.Start(cmd)
}
