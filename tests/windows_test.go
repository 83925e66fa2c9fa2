package tests

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["windows"] = windows }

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
