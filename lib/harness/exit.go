package harness

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"

	"fleetkit/lib/model"
)

// exitFailure describes an exit in the middle of a turn. Status 0 is no success then.
func exitFailure(status int, stderr string) model.Event {
	switch {
	case endingSignals[status] != "":
		return signalled(status)
	case status == 0:
		return failed(model.StoppedEarly, strings.TrimSpace("exited before the turn was over\n"+stderr))
	}
	return failed("", cmp.Or(stderr, fmt.Sprintf("exited with status %d", status)))
}

// serverExitFailure is exitFailure for a harness that answers some signals with a clean exit. It
// otherwise runs until its stdin is closed, which we do only after the turn.
func serverExitFailure(status int, stderr string) model.Event {
	if status == 0 {
		return signalled(status)
	}
	return exitFailure(status, stderr)
}

const statusInterrupted = 128 + int(syscall.SIGINT)

// endingSignals names, by the exit status that each gives, the signals with which one process
// ends another. Others, such as SIGSEGV, are the harness's own crash.
var endingSignals = map[int]string{
	128 + int(syscall.SIGHUP):  "SIGHUP",
	statusInterrupted:          "SIGINT",
	128 + int(syscall.SIGKILL): "SIGKILL",
	128 + int(syscall.SIGTERM): "SIGTERM",
}

// signalled describes a harness that a signal has ended. One that catches it may not say which it was.
func signalled(status int) model.Event {
	return failed(model.Signalled, "the harness was ended from outside by "+cmp.Or(endingSignals[status], "a signal"))
}
