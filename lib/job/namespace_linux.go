package job

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// newNamespace returns what starts a process in a mount namespace of its own, with the right to mount there.
// Any user but root needs a user namespace for that, in which it keeps its ids.
func newNamespace() *syscall.SysProcAttr {
	user, group := os.Geteuid(), os.Getegid()
	if user == 0 {
		return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	}
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWNS | unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: user, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: group, HostID: group, Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
	}
}

// mountLeased makes the parent of the lease's directory read-only, but for what the lease names. A mount stays with
// its directory, not with its path, so a copy that later takes that path is read-only too.
func mountLeased(l lease) error {
	// Our mounts must not reach the node, while those of its automounter must still reach us.
	if err := unix.Mount("", "/", "", unix.MS_SLAVE|unix.MS_REC, ""); err != nil {
		return fmt.Errorf("mount /: %w", err)
	}

	// The parent is last, so that its mount takes the others along.
	parent := filepath.Dir(l.Dir)
	for _, dir := range []string{l.Dir, l.Scratch, parent} {
		if !exists(dir) {
			continue // Only an agent has a scratch directory.
		}
		if err := unix.Mount(dir, dir, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return fmt.Errorf("mount %s: %w", dir, err)
		}
	}
	if err := makeReadOnly(parent); err != nil {
		return fmt.Errorf("make %s read-only: %w", parent, err)
	}
	return dropRightToMount()
}

// makeReadOnly repeats the mount's restrictions, since a user namespace may not lift them.
func makeReadOnly(mount string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(mount, &stat); err != nil {
		return err
	}
	restrictions := uintptr(stat.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", mount, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|restrictions, "")
}

// dropRightToMount is for the program that this goroutine is to become. Bubblewrap refuses to run with a capability.
func dropRightToMount() error {
	runtime.LockOSThread() // Each thread has capabilities of its own.
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}
