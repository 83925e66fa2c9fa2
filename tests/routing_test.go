package tests

import (
	"testing"

	"fleetkit/tests/rig"
)

func TestOneEdit(t *testing.T) {
	t.Parallel()
	for _, cli := range rig.CLIs {
		if !cli.Wanted() {
			continue
		}
		t.Run(cli.Name, func(t *testing.T) {
			runScript(t, "testdata/routing/each/one-edit.txtar", "CLI="+cli.Name, "OLD="+cli.Big, "NEW="+cli.Small)
		})
	}
}

func TestInit(t *testing.T) {
	t.Parallel()
	notDefault := map[string]string{"pi": "mock/other", "omp": "mock/other", "opencode": "mock/big", "claude": "claude-sonnet-5-6", "codex": "gpt-6-sol"}
	for _, cli := range rig.CLIs {
		if !cli.Wanted() {
			continue
		}
		t.Run(cli.Name, func(t *testing.T) {
			runScript(t, "testdata/routing/each/init.txtar", "CLI="+cli.Name, "OWN="+notDefault[cli.Name])
		})
	}
}
