package tests

import (
	"testing"

	"fleetkit/tests/rig"
)

// TestRecoveryOverACP runs its scripts on each real CLI that is driven through ACP. Those of one CLI take turns, since it is heavy.
func TestRecoveryOverACP(t *testing.T) {
	t.Parallel()
	for _, cli := range rig.CLIs {
		if !cli.Wanted() || !cli.ACP {
			continue
		}
		for _, script := range []string{"resume", "handover", "budget", "watchdogs"} {
			if script == "budget" && cli.Name == "opencode-acp" { // It reports only a turn's last call, so a cap on tokens is refused.
				continue
			}
			t.Run(cli.Name+"/"+script, func(t *testing.T) {
				runScript(t, "testdata/recovery/each/"+script+".txtar", describe(cli)...)
			})
		}
	}
}
