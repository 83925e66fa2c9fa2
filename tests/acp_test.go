package tests

import (
	"path/filepath"
	"testing"

	"fleetkit/tests/rig"
)

// TestACP runs the scripts in testdata/acp/each on every built-in CLI that speaks that protocol.
func TestACP(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"gemini", "qwen", "copilot"} {
		cli, err := rig.Get(name)
		if err != nil {
			t.Fatal(err)
		}
		if !cli.Wanted() {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scripts, _ := filepath.Glob("testdata/acp/each/*.txtar")
			for _, script := range scripts {
				runScript(t, script, "CLI="+name, "BIG="+cli.Big, "SMALL="+cli.Small)
			}
		})
	}
}
