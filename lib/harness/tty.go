package harness

import (
	"os/exec"

	"github.com/creack/pty"

	"fleetkit/lib/proc"
)

var escapes = lazy(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])`)

// onTerminal starts a headless harness on a terminal that nobody sees, and takes the escape
// sequences out of its lines. A prompt on stdin keeps its pipe, as a terminal would cut it.
func onTerminal(stdout *lines, piped bool) func(*exec.Cmd) (*proc.Process, error) {
	each := stdout.each
	stdout.each = func(line []byte) { each(escapes().ReplaceAll(line, nil)) }
	return func(cmd *exec.Cmd) (*proc.Process, error) {
		if !piped {
			cmd.Stdin = nil
		}
		p, _, err := proc.StartOnPTY(cmd, &pty.Winsize{Cols: 200, Rows: 50})
		return p, err
	}
}
