package tests

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"

	"fleetkit/lib/task"
	"fleetkit/tests/model"
	"fleetkit/tests/rig"
)

// nightModel has the real pi append to a file, wait in a tool for the first start to be lost, and append again.
const nightModel = `run echo first >>$FLEET_TASK.txt
run if mkdir $WORK/log/$FLEET_TASK; then until [ -e $WORK/go/$FLEET_TASK ]; do sleep 0.2; done; fi
run echo second >>$FLEET_TASK.txt
say Outcome: done`

// BenchmarkSlurmNight lands 40 tasks, with 12 live runs on four slots, while a job is cancelled, a node
// is killed and the controller is restarted.
func BenchmarkSlurmNight(b *testing.B) {
	c := newCluster(b, 2)
	server, err := model.Start(nightModel, io.Discard)
	c.must(err)
	defer server.Close()
	c.install("pi", server)
	pi, _ := rig.Get("pi")
	c.agent(`cat >/dev/null; until [ -e "$WORK/go/rest" ]; do sleep 0.2; done; echo second >"$FLEET_TASK.txt"`, `"jobs": 12, "check_jobs": 2, "slurm": {}`)
	c.sh("mkdir ../log ../go; touch ../go/pi-3 ../go/pi-4; git tag start")
	spawn := func(ids ...string) {
		var tasks strings.Builder
		for _, id := range ids {
			use := `{"harness": "scripted"}`
			if strings.HasPrefix(id, "pi-") {
				use = fmt.Sprintf(`{"harness": "pi", "model": %q}`, pi.Big)
			}
			fmt.Fprintf(&tasks, `{"id": %q, "brief": "Write", "use": %s, "done_when": {"run": "grep second %[1]s.txt"}}`+"\n", id, use)
		}
		c.write("tasks.jsonl", tasks.String())
		c.onHost("spawn --finish land --checks-only ../tasks.jsonl")
	}
	spawn("pi-1", "pi-2")
	c.await("both are in their second tool call", func() bool { return c.exists("log/pi-1") && c.exists("log/pi-2") })
	rest := []string{"pi-3", "pi-4"}
	for n := range 36 {
		rest = append(rest, fmt.Sprint("task-", n))
	}
	spawn(rest...)
	c.awaitSh(`test "$(squeue -h -t pending | wc -l)" -ge 8`)

	c.sh("scancel " + c.awaitJob("pi-1", isRunning).ID)
	failed := c.awaitJob("pi-2", isRunning).Node
	c.signalNode(failed, "slurmd", syscall.SIGKILL)
	c.sh("touch ../go/rest")
	c.awaitSh(`test "$(git rev-list --count start..main)" -ge 4`)
	c.sh("scontrol shutdown slurmctld")
	c.await("the controller has saved its state and gone", func() bool { return c.firstProcess("controller") == "" })
	c.kill("controller")
	c.start("controller")
	c.await("the run on the failed node has gone on elsewhere", func() bool { return len(c.record("pi-2").Run.Attempts) > 1 })
	c.kill(failed)
	c.start(failed)

	c.onHost("control wait --all --timeout 15m >/dev/null || { control status --short; exit 1; } >&2")
	c.awaitNoJobs()
	for _, run := range c.runs() {
		commits := strings.Fields(c.sh("git log --first-parent --format=%H main -- " + run.ID + ".txt"))
		if !run.IsLanded() || len(commits) != 1 || run.Run.Turns != 1 {
			b.Errorf("%s is %s after %d turns, and these commits change its file: %v", run.ID, run.Run.Standing, run.Run.Turns, commits)
		}
	}
	for _, id := range []string{"pi-1", "pi-2"} {
		attempts := c.record(id).Run.Attempts
		inAnotherConversation := func(a task.Attempt) bool { return a.Session != attempts[0].Session }
		if len(attempts) < 2 || !strings.Contains(attempts[0].Failure.Message, "Slurm job") || slices.ContainsFunc(attempts, inAnotherConversation) {
			b.Errorf("%s did not go on in its conversation: %+v", id, attempts)
		}
	}
	c.want("cat pi-?.txt | xargs", strings.TrimSpace(strings.Repeat("first second ", 4)))
	c.want("control health --jq .", "")
}
