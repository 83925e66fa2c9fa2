package tests

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkFailingCheck times the disapproval of a run, in a repository of 2,000 files, beside
// one clone and the check with its one retry.
func BenchmarkFailingCheck(b *testing.B) {
	const check = "sleep 1; exit 1"
	s := newSandbox(b)
	s.agent("echo work >work")
	for i := range 2000 {
		s.write(fmt.Sprintf("project/%d/%d.txt", i%50, i), fmt.Sprintf("%02000d\n", i))
	}
	s.write("task.json", fmt.Sprintf(`{"id": "t", "brief": "Work", "done_when": [{"run": %q}]}`, check))
	s.sh("git add -A && git commit -qm files && spawn ../task.json | control wait")
	compare(b, 5, func(int) time.Duration {
		return s.time(`audit-run t --again 2>&1 | grep -q 'disapproved.*exited with status 1'`)
	}, func(int) time.Duration {
		return s.time(fmt.Sprintf(`git clone -q --shared . ../clone; (%s); (%[1]s); rm -rf ../clone`, check))
	})
}
