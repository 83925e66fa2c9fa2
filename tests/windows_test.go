package tests

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/tests/rig"
)

func init() {
	commands["windows"] = windows
	commands["optional"] = optional
}

// optional NAME ends a script about a harness that this run has not asked for, which is no skip.
func optional(ts *testscript.TestScript, _ bool, args []string) {
	cli, err := rig.Get(args[0])
	if ts.Check(err); !cli.Wanted() {
		ts.Value(testKey{}).(testscript.T).Skip("it runs under make test-harnesses")
	}
}

// windows gives a script tmux, with a default server of its own, and the scripted agent tui.
func windows(ts *testscript.TestScript, _ bool, _ []string) {
	needs(ts, false, []string{"tmux"})
	sockets, err := os.MkdirTemp("/tmp", "tmux") // $WORK is too long for a socket
	ts.Check(err)
	ts.Defer(func() { os.RemoveAll(sockets) })
	ts.Setenv("TMUX_TMPDIR", sockets)
	ts.Setenv("SHELL", "/bin/sh")
	ts.Setenv("LANG", "C.UTF-8")
	self, err := os.Executable()
	ts.Check(err)
	ts.Check(os.Symlink(self, filepath.Join(ts.Getenv("WORK"), "bin", "tui")))
}
