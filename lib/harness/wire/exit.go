package wire

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"

	"fleetkit/lib/model"
)

// ExitFailure describes an exit in the middle of a turn. Status 0 is no success then.
func ExitFailure(status int, stderr string) model.Event {
	switch {
	case endingSignals[status] != "":
		return Signalled(status)
	case status == 0:
		return Failed(model.StoppedEarly, strings.TrimSpace("exited before the turn was over\n"+stderr))
	}
	return Failed("", cmp.Or(stderr, fmt.Sprintf("exited with status %d", status)))
}

// ServerExitFailure is ExitFailure for a harness that answers some signals with a clean exit. It
// otherwise runs until its stdin is closed, which we do only after the turn.
func ServerExitFailure(status int, stderr string) model.Event {
	if status == 0 {
		return Signalled(status)
	}
	return ExitFailure(status, stderr)
}

// StatusInterrupted is the exit status that SIGINT gives.
const StatusInterrupted = 128 + int(syscall.SIGINT)

// endingSignals names, by the exit status that each gives, the signals with which one process
// ends another. Others, such as SIGSEGV, are the harness's own crash.
var endingSignals = map[int]string{
	128 + int(syscall.SIGHUP):  "SIGHUP",
	StatusInterrupted:          "SIGINT",
	128 + int(syscall.SIGKILL): "SIGKILL",
	128 + int(syscall.SIGTERM): "SIGTERM",
}

// Signalled describes a harness that a signal has ended. One that catches it may not say which it was.
func Signalled(status int) model.Event {
	return Failed(model.Signalled, "the harness was ended from outside by "+cmp.Or(endingSignals[status], "a signal"))
}

// EndedBySignal reports whether an exit status is that of a harness which another process has ended.
func EndedBySignal(status int) bool { return endingSignals[status] != "" }
