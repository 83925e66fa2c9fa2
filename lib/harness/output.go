package harness

import (
	"bytes"
	"os/exec"

	"github.com/creack/pty"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/proc"
)

// MaxLine is the longest line of output that is read.
const MaxLine = 64 << 20

// lines is a writer that hands on whole lines, and reports those that are too long.
type lines struct {
	each    func(line []byte)
	skipped func()
	partial []byte
	over    bool // the present line is too long
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, complete := bytes.CutSuffix(piece, []byte("\n"))
		if l.over || len(l.partial)+len(text) > MaxLine {
			l.over = true
			l.partial = nil
		} else {
			l.partial = append(l.partial, text...)
		}
		if complete {
			l.deliver()
		}
	}
	return len(p), nil
}

// flush delivers a last line that has no newline.
func (l *lines) flush() {
	if l.over || len(l.partial) > 0 {
		l.deliver()
	}
}

func (l *lines) deliver() {
	if l.over {
		l.skipped()
	} else {
		l.each(bytes.TrimSuffix(l.partial, []byte("\r")))
	}
	l.partial, l.over = nil, false
}

var escapes = wire.Lazy(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])`)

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
