package job

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/proc"
	"fleetkit/lib/slurm"
)

// wardenFlag, as its first argument, makes spawn the warden of a program on a node:
//
//	spawn --in-job LEASE apart|merged PROGRAM ARGUMENT...
const wardenFlag = "--in-job"

// Slurm carries stdout and stderr apart, so where their order matters they are merged before that.
const (
	streamsApart  = "apart"
	streamsMerged = "merged"
)

// noLease begins what the warden says where it has no other way to tell the submitter.
const noLease = "a node cannot write to the job's file in the home"

// cannotRun is the status with which a shell reports a program that it could not start.
const cannotRun = 126

// RunIfWarden returns at once, unless this process is the start of a job. Then it runs the job's
// program for as long as the lease lasts, and exits with its status.
func RunIfWarden() {
	if len(os.Args) < 5 || os.Args[1] != wardenFlag {
		return
	}
	status, err := guard(os.Args[2], os.Args[3], os.Args[4:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "spawn: %s: %v\n", noLease, err)
		status = cannotRun
	}
	os.Exit(status)
}

func guard(path, streams string, argv []string) (status int, err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)

	// This is written before the lock is looked at, so whoever frees the lease and then reads it misses no start.
	if err := addToLease(path, lease{ID: os.Getenv(slurm.JobVariable), Node: os.Getenv(slurm.NodeVariable)}); err != nil {
		return 0, err
	}
	if !disk.Held(path) {
		return cannotRun, addToLease(path, lease{Ending: unheld})
	}
	how, status := runProgram(path, streams, argv, signals)
	_ = addToLease(path, lease{Ending: how, Status: status}) // Without it, the submitter takes the job for lost.
	return status, nil
}

// runProgram returns when nothing of the program is left.
func runProgram(path, streams string, argv []string, signals <-chan os.Signal) (ending, int) {
	// Slurm has given us a terminal for output, and the program is to have pipes, as it would on any host.
	type notAFile struct{ io.Writer }
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = notAFile{os.Stdout}
	cmd.Stderr = notAFile{os.Stderr}
	if streams == streamsMerged {
		cmd.Stderr = cmd.Stdout
	}
	proc.Adopt()
	program, err := proc.Start(cmd)
	if err != nil {
		fmt.Fprintf(cmd.Stderr, "cannot start on the node %s: %v\n", os.Getenv(slurm.NodeVariable), err)
		return exited, cannotRun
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

	// Slurm signals each process of a job in turn, so the program may have had its signal before us.
	if how == exited && status != 0 {
		select {
		case <-signals:
			how = signalled
		case <-time.After(200 * time.Millisecond):
		}
	}
	return how, status
}
