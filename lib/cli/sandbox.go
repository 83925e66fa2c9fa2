package cli

import (
	"bytes"
	"os"
	"path/filepath"
)

// WarnOfSandbox is for a command that starts runs and returns. Inside codex's sandbox they cannot go on.
func (a *App) WarnOfSandbox() {
	if inCodexSandbox() {
		a.Notice("this is inside codex's sandbox, which the runs that it starts share, and on Linux they die when this command line ends; " +
			"run it outside the sandbox, and there control resume takes up any that were lost")
	}
}

// inCodexSandbox cannot go by the environment on Linux, where that is the same with the sandbox off.
// Each command there gets a PID namespace, whose first process is the sandbox's helper.
func inCodexSandbox() bool {
	first, _ := os.ReadFile("/proc/1/cmdline")
	program, _, _ := bytes.Cut(first, []byte{0})
	return filepath.Base(string(program)) == "codex-linux-sandbox" || os.Getenv("CODEX_SANDBOX") == "seatbelt"
}
