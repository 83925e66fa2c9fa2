package proc

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestOrphanWithNoMarkIsAdoptedAndEnded(t *testing.T) {
	t.Parallel()
	out, err := shell(t, `supervisor`).Output()
	pid, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	if err != nil || pid == 0 {
		t.Fatalf("got %q, %v", out, err)
	}
	if p, ok := inspect(pid); ok && !p.zombie {
		p.signal(syscall.SIGKILL)
		t.Error("the orphan is left")
	}
}
