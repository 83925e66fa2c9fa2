package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const stageName = "FLEETKIT_OFFLINE"

// Offline moves a test binary that may run real CLIs into a network namespace that has only
// loopback, by running it again. Call it first in TestMain. Where the kernel refuses, it says so and returns.
func Offline() {
	if !Real() || os.Getenv(stageName) == "inside" {
		return
	}
	runtime.LockOSThread() // the parent-death signal and capabilities belong to a thread
	defer runtime.UnlockOSThread()
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	if os.Getenv(stageName) == "entering" {
		fmt.Fprintln(os.Stderr, enter(self))
		os.Exit(1)
	}
	cmd := isolated(self, os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// Some kernels grant the namespace and then deny its use, so try with no tests first.
	if out, err := isolated(self, "-test.run=^$").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "running without a network namespace: %v %s\n", err, out)
		os.Setenv(stageName, "inside")
		return
	}
	_ = cmd.Run() // the status says it
	os.Exit(cmd.ProcessState.ExitCode())
}

func isolated(self string, args ...string) *exec.Cmd {
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), stageName+"=entering")
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	cmd.SysProcAttr = attr
	return cmd
}

// enter brings loopback up, then starts afresh without the capability that this took, which
// codex's sandbox would refuse to inherit.
func enter(self string) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	err = errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, lo),
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), os.Setenv(stageName, "inside"))
	if err != nil {
		return err
	}
	if len(os.Args) == 2 && os.Args[1] == "-test.run=^$" {
		os.Exit(0)
	}
	return syscall.Exec(self, os.Args, os.Environ())
}
