package tests

import (
	"testing"

	"fleetkit/tests/rig"
)

func TestOneEdit(t *testing.T) {
	t.Parallel()
	for _, cli := range rig.CLIs {
		// No id can be held against gemini's catalog, which is partial, or copilot's, which is empty with a key of one's own.
		if !cli.Wanted() || cli.Name == "gemini" || cli.Name == "copilot" {
			continue
		}
		t.Run(cli.Name, func(t *testing.T) {
			runScript(t, "testdata/routing/each/one-edit.txtar", append(describe(cli), "OLD="+cli.Big, "NEW="+cli.Small)...)
		})
	}
}

func TestInit(t *testing.T) {
	t.Parallel()
	own := map[string]string{
		"pi": "mock/other", "omp": "mock/other", "opencode": "mock/big", "claude": "claude-sonnet-5-6", "codex": "gpt-6-sol",
		"opencode-acp": "mock/big", "gemini": "gemini-2.5-pro", "qwen": "small", "copilot": "other",
	}
	for _, cli := range rig.CLIs {
		if !cli.Wanted() {
			continue
		}
		script := "testdata/routing/each/init.txtar"
		if cli.ACP {
			script = "testdata/routing/each/init-unpriced.txtar"
		}
		t.Run(cli.Name, func(t *testing.T) {
			runScript(t, script, append(describe(cli), "OWN="+own[cli.Name])...)
		})
	}
}
