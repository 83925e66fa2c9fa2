package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func table() []info {
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	rows := make([]info, len(procs))
	for i := range procs {
		rows[i] = row(&procs[i])
	}
	return rows
}

func inspect(pid int) (info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return info{}, false
	}
	return row(k), true
}

func row(k *unix.KinfoProc) info {
	const stateZombie = 5 // SZOMB in sys/proc.h
	pid, start := int(k.Proc.P_pid), k.Proc.P_starttime
	session, _ := unix.Getsid(pid)
	return info{
		ID:      ID{pid, fmt.Sprintf("%d.%06d", start.Sec, start.Usec)},
		parent:  int(k.Eproc.Ppid),
		session: session,
		zombie:  k.Proc.P_stat == stateZombie,
	}
}

// Environ returns a process's environment, with a NUL before and after each entry.
func Environ(pid int) []byte {
	args, _ := unix.SysctlRaw("kern.procargs2", pid) // the arguments, then the environment
	return args
}

// Inside lists the other processes whose working directory is in dir. macOS tells that only
// through cgo, but comes with lsof.
func Inside(dir string) []ID { return insideByLsof(dir) }

// hidesMarks is true, as the kernel leaves out the environment of a system program such as /bin/sh.
const hidesMarks = true

// macOS has no subreaper.
func becomeSubreaper() bool { return false }
func childPIDs() []int      { return nil }
func hasChildren() bool     { return true }
