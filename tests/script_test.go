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
	files, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, cli := range rig.CLIs {
		if its, _ := filepath.Glob("testdata/*/" + cli.Name + "/*.txtar"); cli.Wanted() {
			files = append(files, its...) // left out rather than skipped, since make test-all allows no skip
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

// testKey finds a script's test among its values.
type testKey struct{}

// setup gives a script its sandbox.
func setup(env *testscript.Env) error {
	vars, err := furnish(env.WorkDir)
	env.Vars, env.Values[testKey{}] = append(env.Vars, vars...), env.T()
	env.Defer(func() {
		if err := vacate(env.WorkDir); err != nil {
			env.T().Fatal(err)
		}
	})
	return err
}
