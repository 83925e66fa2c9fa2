package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/lib/confine"
	"fleetkit/tests/rig"
)

func init() { commands["landlock"] = landlock }

// landlock skips a script where programs cannot be confined. Elsewhere it gives the script the
// program without-landlock.
func landlock(ts *testscript.TestScript, _ bool, _ []string) {
	if err := confine.Available(); err != nil {
		skip(ts, err.Error())
	}
	self, err := os.Executable()
	ts.Check(err)
	ts.Check(os.Symlink(self, filepath.Join(ts.Getenv("WORK"), "bin", "without-landlock")))
}

// TestConfinedCLIs runs the scripts in testdata/confine/each on every real CLI.
func TestConfinedCLIs(t *testing.T) {
	t.Parallel()
	for _, cli := range rig.CLIs {
		if !cli.Wanted() {
			continue
		}
		run := func(name, script string, vars ...string) {
			t.Run(cli.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				runScript(t, "testdata/confine/each/"+script+".txtar", append(vars, describe(cli)...)...)
			})
		}
		run("headless", "work", "PERMISSIONS=edit")
		if !cli.ACP { // The stand-in for the vendors does not imitate their logins.
			run("login", "login")
		}
		if cli.Terminal {
			run("tmux", "work", "PERMISSIONS=edit", "MODE=--tmux")
		}
		if cli.Name == "codex" { // Only then is it under Landlock.
			run("bypass", "work", "PERMISSIONS=bypass")
		}
	}
}
