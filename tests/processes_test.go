package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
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

// killAll ends what a script started and left running, such as a detached supervisor. It
// knows those processes by the script's own directory in their environment.
func killAll(work string) {
	for found := true; found; {
		found = false
		environs, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range environs {
			env, _ := os.ReadFile(path)
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			if bytes.Contains(env, []byte("="+work+"/")) && syscall.Kill(pid, syscall.SIGKILL) == nil {
				found = true
			}
		}
	}
}
