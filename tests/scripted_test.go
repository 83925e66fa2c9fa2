package tests

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["scripted"] = scripted }

// scripted [SETTINGS] makes testdata/scripted-agent the home's one harness, with more members
// of fleet.json if they are given, and makes the repository $WORK/project.
func scripted(ts *testscript.TestScript, _ bool, args []string) {
	work := ts.Getenv("WORK")
	settings := `{"harnesses": {"scripted": {"headless": ["scripted-agent", ["--model", "{model}"]], "read_only": ["--read-only"]}}`
	if len(args) > 0 {
		settings += ", " + args[0]
	}
	ts.Check(os.Symlink(filepath.Join(ts.Getenv("ROOT"), "tests", "testdata", "scripted-agent"), filepath.Join(work, "bin", "scripted-agent")))
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("FLEET_HOME"), "config", "fleet.json"), []byte(settings+"}"), 0o644))
	repo(ts, false, []string{filepath.Join(work, "project")})
}
