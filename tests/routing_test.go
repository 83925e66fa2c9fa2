package tests

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/tests/rig"
)

func TestOneEdit(t *testing.T) {
	for _, cli := range rig.CLIs {
		if !cli.Wanted() {
			continue
		}
		t.Run(cli.Name, func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Files: []string{"testdata/routing/each/one-edit.txtar"},
				Setup: func(env *testscript.Env) error {
					env.Vars = append(env.Vars, "CLI="+cli.Name, "OLD="+cli.Big, "NEW="+cli.Small)
					return setup(env)
				},
				Cmds:                commands,
				RequireExplicitExec: true,
			})
		})
	}
}
