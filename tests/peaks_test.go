package tests

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// peaks is the most processes of each kind that were seen at once.
type peaks struct{ workers, auditors, supervisors int }

// watchPeaks samples a test's processes until the function that it returns is called.
func watchPeaks(ctx context.Context, work string) (stop func() peaks) {
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan peaks, 1)
	go func() {
		var most peaks
		for ctx.Err() == nil {
			now := countProcesses(work)
			most.workers = max(most.workers, now.workers)
			most.auditors = max(most.auditors, now.auditors)
			most.supervisors = max(most.supervisors, now.supervisors)
			time.Sleep(100 * time.Millisecond)
		}
		result <- most
	}()
	return func() peaks {
		cancel()
		return <-result
	}
}

// countProcesses counts those that are still there after the listing, which takes time: all of
// them were alive at its end. A child that has not yet run its own program looks like its
// parent, so each is counted by what it works on.
func countProcesses(work string) peaks {
	workers, auditors := map[string]bool{}, map[string]bool{}
	supervisors := map[string]bool{}
	for _, p := range processesOf(work) {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", p.pid))
		dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.pid))
		isPi := filepath.Base(program) == "node"
		switch {
		case err != nil: // it has ended
		case slices.Contains(p.argv, "--supervise"):
			supervisors[strings.Join(p.argv, " ")] = true
		case isPi && strings.Contains(dir, "/state/worktrees/"):
			workers[dir] = true
		case isPi && strings.Contains(dir, "/state/runs/"):
			auditors[dir] = true
		}
	}
	return peaks{workers: len(workers), auditors: len(auditors), supervisors: len(supervisors)}
}
