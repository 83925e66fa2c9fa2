package tests

import (
	"testing"

	"fleetkit/tests/rig"
)

// TestSubagents runs one script on every real CLI that has subagents, headless and in tmux.
func TestSubagents(t *testing.T) {
	t.Parallel()
	for _, cli := range rig.CLIs {
		if !cli.Wanted() || !cli.Subagents {
			continue
		}
		run := func(name, mode string) {
			t.Run(cli.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				runScript(t, "testdata/recovery/each/subagents.txtar", "CLI="+cli.Name, "BIG="+cli.Big, "MODE="+mode)
			})
		}
		run("headless", "")
		if cli.Terminal {
			run("tmux", "--tmux")
		}
	}
}
