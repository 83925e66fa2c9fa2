package tests

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/tests/rig"
)

// commands are what scripts can use beyond testscript's own. Each file registers its own.
var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){}

func TestScripts(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, cli := range rig.CLIs {
		// The scripts of an optional CLI are left out rather than skipped, since make test-all allows no skip.
		if cli.Wanted() {
			scripts, _ := filepath.Glob("testdata/*/" + cli.Name + "/*.txtar")
			files = append(files, scripts...)
		}
	}
	testscript.Run(t, testscript.Params{
		Files:               files,
		Setup:               setup,
		Cmds:                commands,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
	})
}

// runScript runs one script with more variables in its environment.
func runScript(t *testing.T, file string, vars ...string) {
	testscript.Run(t, testscript.Params{
		Files: []string{file},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			return setup(env)
		},
		Cmds:                commands,
		RequireExplicitExec: true,
	})
}

// testKey is the key under which a script's values hold its testscript.T.
type testKey struct{}

// setup gives a script its sandbox.
func setup(env *testscript.Env) error {
	vars, err := prepareSandbox(env.WorkDir)
	env.Vars = append(env.Vars, vars...)
	env.Values[testKey{}] = env.T()
	env.Defer(func() {
		if err := cleanUpSandbox(env.WorkDir); err != nil {
			env.T().Fatal(err)
		}
	})
	return err
}
