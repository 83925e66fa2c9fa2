package checkout

import (
	"fmt"
	"io"

	"fleetkit/lib/proc"
)

// keptLog is how much of each end of a command's output is kept in its log.
const keptLog = 4 << 20

// boundedLog writes the start of some output as it comes, and the end when there is no more.
type boundedLog struct {
	file io.Writer
	size int64
	rest proc.Tail
}

// Write never fails: a full disk would otherwise pass for a failure of the command.
func (l *boundedLog) Write(p []byte) (int, error) {
	head := min(int64(len(p)), max(0, keptLog-l.size))
	l.size += int64(len(p))
	if head > 0 {
		_, _ = l.file.Write(p[:head])
	}
	_, _ = l.rest.Write(p[head:])
	return len(p), nil
}

func (l *boundedLog) finish() {
	if l.size > keptLog {
		fmt.Fprintln(l.file, l.rest.String())
	}
}
