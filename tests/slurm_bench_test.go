package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkSlurmTask times a task whose agent and check do next to nothing, from spawn to its landing, beside
// bare srun for its three jobs: the agent, the check, and the check without the work.
func BenchmarkSlurmTask(b *testing.B) {
	c := newCluster(b, 2)
	c.agent(`cat >/dev/null; touch "$FLEET_TASK"`, `"slurm": {}`)
	var ours, bare time.Duration
	const rounds = 11
	compare(b, rounds, func(round int) time.Duration {
		took := c.time(fmt.Sprintf(`echo '{"id": "t%d", "brief": "Work", "done_when": {"run": "test -f t%[1]d"}}' |
			spawn | control wait | audit-run --checks-only | control land`, round))
		ours += took
		return took
	}, func(int) time.Duration {
		took := c.time("for job in 1 2 3; do srun --quiet --unbuffered -- true; done")
		bare += took
		return took
	})
	b.ReportMetric((ours-bare).Seconds()/rounds, "s-more-a-task")
}

// BenchmarkSlurmMemory reports the proportional memory of the submitting host's processes with 500 live
// runs, of which four have a slot and the rest are pending.
func BenchmarkSlurmMemory(b *testing.B) {
	const live = 500
	c := newCluster(b, 2)
	c.agent("cat >/dev/null; exec sleep 3600", `"slurm": {}`, fmt.Sprintf(`"jobs": %d`, live))
	c.onHost(fmt.Sprintf(`seq -f '{"id": "t%%g", "brief": "Work"}' %d | spawn >/dev/null`, live))
	c.awaitSh(fmt.Sprintf(`test "$(control status --all --jq .run.job.id | grep -vc null)" = %d`, live))
	time.Sleep(time.Minute) // Each supervisor has then waited through several looks at the queue.

	var supervisors, sruns float64
	counted := 0
	for _, p := range processesOf(c.work) {
		switch {
		case slices.Contains(p.argv, "--supervise"):
			supervisors += proportionalMB(p.pid)
			counted++
		case filepath.Base(p.argv[0]) == "srun":
			sruns += proportionalMB(p.pid)
		}
	}
	if counted != live {
		b.Fatalf("%d supervisors are alive, want %d", counted, live)
	}
	b.ReportMetric(supervisors/live, "MB-a-supervisor")
	b.ReportMetric(sruns/live, "MB-an-srun")
}

func proportionalMB(pid int) float64 {
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	size, _, _ := strings.Cut(rest, "kB")
	kibibytes, _ := strconv.ParseFloat(strings.TrimSpace(size), 64)
	return kibibytes * 1024 / 1e6
}
