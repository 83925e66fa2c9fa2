package proc

import (
	"bytes"
	"os"
	"strconv"
	"time"
)

// hidesMarks says whether the environment of some of our own descendants cannot be read.
const hidesMarks = false

// execLimit bounds the wait for an exec, which can hang on a dead file server.
const execLimit = time.Second

// Environ returns a process's environment, with a NUL before and after each entry.
//
// During an exec, Linux gives nothing or only a part. The process would seem to have lost its mark,
// or to be no longer detached, so the exec is waited for.
func Environ(pid int) []byte {
	began := time.Now()
	for {
		env, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		if err != nil || !cutByExec(pid, env) || time.Since(began) > execLimit {
			return append([]byte{0}, env...)
		}
		time.Sleep(time.Millisecond)
	}
}

// cutByExec reports whether env, which was just read, is less than the process's environment.
func cutByExec(pid int, env []byte) bool {
	stat, ok := readStat(pid)
	if !ok || stat.number(statMemorySize) == 0 { // It has ended.
		return false
	}
	// The address of a program's code is the last thing that an exec sets.
	if stat.number(statCodeStart) == 0 {
		return !bytes.HasSuffix(env, []byte{0})
	}
	return uint64(len(env)) < stat.number(statEnvEnd)-stat.number(statEnvStart)
}
