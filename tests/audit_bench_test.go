package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkFailingCheck times the disapproval of a run, in a repository of 2,000 files, beside
// one clone and the check with its one retry.
func BenchmarkFailingCheck(b *testing.B) {
	const check = "sleep 1; exit 1"
	h := newRoutedHome(b)
	for i := range 2000 {
		h.write(fmt.Sprintf("repo/%d/%d.txt", i%50, i), fmt.Sprintf("%02000d\n", i))
	}
	h.write("config/fleet.json", `{"harnesses": {"mine": {"headless": ["/bin/sh", "-c", "echo work >work"]}}}`)
	h.write("task.json", fmt.Sprintf(`{"id": "t", "repo": "repo", "brief": "Work", "done_when": [{"run": %q}]}`, check))
	sh := func(script string) []string {
		return []string{"/usr/bin/env", "PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"), "sh", "-c", script}
	}
	h.run("spawn.out", sh(`git init -q repo && git -C repo add -A && git -C repo -c user.name=test -c user.email=test@example.com commit -qm start &&
		spawn task.json | control wait`)...)
	h.compare(sh(`audit-run t --again 2>&1 | grep -q 'disapproved.*exited with status 1'`),
		sh(fmt.Sprintf(`git clone -q --shared repo clone; (%s); (%[1]s); rm -rf clone`, check)))
}
