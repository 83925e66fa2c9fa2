package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/lib/proc"
)

func init() { commands["gone"] = gone }

// gone PIDFILE... asserts that the processes whose ids are in the files have ended.
func gone(ts *testscript.TestScript, neg bool, files []string) {
	for _, file := range files {
		pids := bytes.Fields([]byte(ts.ReadFile(file)))
		if len(pids) == 0 {
			ts.Fatalf("%s holds no process id", file)
		}
		for _, pid := range pids {
			_ = ts.Exec("ps", "-o", "stat=", "-p", string(pid)) // fails when there is no such process
			state := bytes.TrimSpace([]byte(ts.ReadFile("stdout")))
			if alive := len(state) > 0 && state[0] != 'Z'; alive != neg {
				ts.Fatalf("process %s from %s: alive is %v", pid, file, alive)
			}
		}
	}
}

// process is one that a test started, directly or not.
type process struct {
	pid  int
	argv []string
}

// processesOf finds a test's processes, detached ones included, by the test's own directory
// in their environment.
func processesOf(work string) (found []process) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		if bytes.Contains(proc.Environ(pid), []byte("="+work+"/")) {
			argv, _ := os.ReadFile(dir + "/cmdline")
			found = append(found, process{pid, strings.Split(string(argv), "\x00")})
		}
	}
	return found
}

func supervisorsOf(work string) []process {
	return slices.DeleteFunc(processesOf(work), func(p process) bool { return !slices.Contains(p.argv, "--supervise") })
}

// terminateAll asks a test's processes to end, and gives them a few seconds for it.
func terminateAll(work string) {
	for _, p := range processesOf(work) {
		_ = syscall.Kill(p.pid, syscall.SIGTERM) // it may have gone by itself
	}
	deadline := time.Now().Add(5 * time.Second)
	for len(processesOf(work)) > 0 && time.Now().Before(deadline) {
		time.Sleep(20 * time.Millisecond)
	}
}

// cutPower stops a test's processes before it kills them, so that none sees another die.
func cutPower(work string) {
	for _, p := range processesOf(work) {
		_ = syscall.Kill(p.pid, syscall.SIGSTOP) // it may have gone by itself
	}
	killAll(work)
}

// killAll kills a test's processes, and any that they start meanwhile.
func killAll(work string) {
	for left := processesOf(work); len(left) > 0; left = processesOf(work) {
		for _, p := range left {
			_ = syscall.Kill(p.pid, syscall.SIGKILL) // it may have gone by itself
		}
	}
}
