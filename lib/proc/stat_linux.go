package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// The fields of /proc/PID/stat, as proc_pid_stat(5) numbers them.
const (
	statState      = 3
	statParent     = 4
	statSession    = 6
	statFlags      = 9
	statStartTime  = 22
	statMemorySize = 23
	statCodeStart  = 26
	statEnvStart   = 50
	statEnvEnd     = 51
)

// statFields holds a process's fields from statState on.
type statFields []string

func readStat(pid int) (statFields, bool) {
	line, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The command's name comes first, in parentheses, and may hold anything.
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	return fields, err == nil && len(fields) > statEnvEnd-statState
}

func (s statFields) text(field int) string { return s[field-statState] }

func (s statFields) number(field int) uint64 {
	n, _ := strconv.ParseUint(s.text(field), 10, 64)
	return n
}
