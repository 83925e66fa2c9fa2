package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"fleetkit/lib/disk"
	"fleetkit/lib/proc"
)

// prefixFlag, as its first argument, makes spawn set up the mount namespace of a job's program, and then become that program:
//
//	spawn --in-namespace LEASE DIRECTORY PROGRAM ARGUMENT...
const prefixFlag = "--in-namespace"

// failureFD is where the prefix says why it has failed. It closes by itself when the program starts.
const failureFD = 3

// startInNamespace starts a program that can never write to a copy which takes the place of the lease's directory.
func startInNamespace(path string, cmd *exec.Cmd) (*proc.Process, error) {
	spawn, err := os.Executable()
	if err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	cmd.Args = slices.Concat([]string{spawn, prefixFlag, path, cmd.Dir}, cmd.Args)
	cmd.Path = spawn
	cmd.ExtraFiles = []*os.File{writer}
	cmd.SysProcAttr = newNamespace()
	program, err := proc.Start(cmd)
	writer.Close()
	if err != nil {
		return nil, errNoNamespace(err)
	}
	if failure, _ := io.ReadAll(reader); len(failure) > 0 {
		program.Stop()
		return nil, errors.New(string(failure))
	}
	return program, nil
}

func errNoNamespace(cause error) error {
	return fmt.Errorf(`it gets no mount namespace (%w); allow user namespaces there, or do without by "namespace": false under "slurm" in fleet.json`, cause)
}

// RunIfPrefix returns at once, unless a warden has started this process. Then it becomes the job's program, or exits.
func RunIfPrefix() {
	if len(os.Args) < 5 || os.Args[1] != prefixFlag {
		return
	}
	syscall.CloseOnExec(failureFD)
	err := become(os.Args[2], os.Args[3], os.Args[4:])
	fmt.Fprint(os.NewFile(failureFD, "failure"), err)
	os.Exit(cannotRun)
}

var errLeaseOver = errors.New("its lease is over")

// become returns only if it fails.
func become(path, dir string, argv []string) error {
	l, err := readLease(path)
	if err != nil {
		return err
	}
	if l.Dir == "" {
		return errLeaseOver
	}
	if err := mountLeased(l); err != nil {
		return errNoNamespace(err)
	}

	// The working directory that we were started in lies under the new mounts.
	if err := os.Chdir(dir); err != nil {
		return err
	}

	// Had the node frozen until after a fence, we would have mounted the copy.
	if !disk.Held(path) {
		return errLeaseOver
	}
	return fmt.Errorf("%s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}
