package proc

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// boot tells one boot from the next, since start times count from it.
var boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	first, _, _ := strings.Cut(string(id), "-")
	return first
})

func table() []info {
	entries, _ := os.ReadDir("/proc")
	var rows []info
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if p, ok := inspect(pid); ok {
				rows = append(rows, p)
			}
		}
	}
	return rows
}

func inspect(pid int) (info, bool) {
	const kernelThread = 0x200000 // PF_KTHREAD in linux/sched.h
	stat, ok := readStat(pid)
	if !ok || stat.number(statFlags)&kernelThread != 0 {
		return info{}, false
	}
	return info{
		ID:      ID{pid, boot() + "+" + stat.text(statStartTime)},
		parent:  int(stat.number(statParent)),
		session: int(stat.number(statSession)),
		zombie:  stat.text(statState) == "Z",
	}, true
}

// Inside lists the other processes whose working directory is in dir.
func Inside(dir string) []ID {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil
	}
	var found []ID
	for _, p := range table() {
		cwd, _ := os.Readlink("/proc/" + strconv.Itoa(p.PID) + "/cwd")
		if p.PID != os.Getpid() && strings.HasPrefix(cwd+"/", dir+"/") {
			found = append(found, p.ID)
		}
	}
	return found
}

func childPIDs() []int {
	var pids []int
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, path := range lists {
		list, _ := os.ReadFile(path)
		for field := range strings.FieldsSeq(string(list)) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
	}
	return pids
}

func becomeSubreaper() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// hasChildren counts living and ended children, and reaps none.
func hasChildren() bool {
	err := unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
	return !errors.Is(err, unix.ECHILD)
}
