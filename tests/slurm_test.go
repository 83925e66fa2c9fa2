package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleetkit/lib/task"
)

// gatedAgent notes each start, and at its first waits for the file go/ID.
const gatedAgent = `cat >/dev/null
echo "$FLEET_TASK $SLURMD_NODENAME" >>"$WORK/log/starts"
if mkdir "$WORK/log/$FLEET_TASK"; then
	echo begun >>"$FLEET_TASK.txt"
	until [ -e "$WORK/go/$FLEET_TASK" ]; do sleep 0.2; done
fi
echo done >>"$FLEET_TASK.txt"`

func newSlurmFleet(t *testing.T, cpusEach int, settings ...string) *cluster {
	t.Parallel()
	c := newCluster(t, cpusEach)
	c.agent(gatedAgent, append(settings, `"slurm": {"agent_args": ["--comment=thinks"], "check_args": ["--comment=builds"]}`)...)
	c.sh("mkdir ../log ../go")
	return c
}

// spawn starts a task, with more members if any are given.
func (c *cluster) spawn(id string, members ...string) {
	c.Helper()
	members = append(members, fmt.Sprintf(`"id": %q, "brief": "Work"`, id))
	c.onHost("echo '{" + strings.Join(members, ", ") + "}' | spawn")
}

func (c *cluster) want(line, want string) {
	c.Helper()
	if got := c.onHost(line); got != want {
		c.Errorf("%s gives %q, want %q", line, got, want)
	}
}

func TestSlurmQueueCountsAgainstNoLimit(t *testing.T) {
	c := newSlurmFleet(t, 1, `"watchdogs": {"stream": "10s"}, "recovery": {"give_up": "10s"}`)
	c.needs("script")
	c.sh("scontrol update PartitionName=main State=DOWN; touch ../go/waits")
	c.spawn("waits", `"budget": {"time": "10s"}, "check_timeout": "10s", "setup": "echo $SLURMD_NODENAME >$WORK/log/setup"`,
		`"done_when": {"run": "test -f waits.txt && echo out && echo err >&2 && test ! -t 1 && echo out"}`)
	outlastLimits := func(purpose, comment string) {
		job := c.awaitJob("waits", func(job task.Job) bool { return job.Pending == "PartitionDown" })
		c.want("squeue -h -o '%j %k' | sed 's/[.][^.]* / /'", "fleet-waits."+purpose+" "+comment)
		c.want("control status waits --jq '.run.next | .why + \"; \" + .command'", "pending in Slurm: PartitionDown; squeue --job "+job.ID)
		if table := c.onHost("script -qec 'stty cols 200; control status' /dev/null"); !strings.Contains(table, "pending in Slurm: PartitionDown") {
			t.Errorf("status does not say why it waits:\n%s", table)
		}
		time.Sleep(11 * time.Second) // The limits are what is being tested.
	}

	// Only setup is let through, since the partition is down again before the agent's turn.
	c.awaitJob("waits", func(job task.Job) bool { return job.Pending != "" })
	c.sh(`echo 'case "$*" in *.agent.*) [ -e $WORK/log/held ] || { touch $WORK/log/held; scontrol update PartitionName=main State=DOWN; } ;; esac' >../hold
		sed -i '1r ../hold' ../bin/srun; scontrol update PartitionName=main State=UP`)
	c.await("the agent is submitted", func() bool { return c.exists("log/held") })
	outlastLimits("agent", "thinks")
	cancelled := c.record("waits").Run.Job.ID
	c.sh("scancel " + cancelled)
	c.awaitJob("waits", func(job task.Job) bool { return job.ID != "" && job.ID != cancelled })
	c.sh("scontrol update PartitionName=main State=UP")
	c.onHost("control wait waits")

	c.sh("scontrol update PartitionName=main State=DOWN")
	c.onHost("audit-run --checks-only waits >../audit.json 2>&1 &")
	outlastLimits("setup", "builds")
	c.sh("scontrol update PartitionName=main State=UP")
	c.awaitSh(`control status waits --jq .run.standing | grep -qv auditing`)
	c.want(`control status waits --jq '[.audit.verdict, .audit.checks[0].output, .run.job, (.run.attempts | length)]'`, `["approved","out\nerr\nout",null,1]`)
	run := c.record("waits")
	for _, job := range []*task.Job{run.Run.Attempts[0].Job, run.Audit.Checks[0].Job} {
		if job == nil || job.ID == "" || !strings.HasPrefix(job.Node, "n") {
			t.Errorf("the record has the job %v", job)
		}
	}
	c.want("cut -c 1 ../log/setup", "n")
	c.awaitNoJobs()
}

func TestSlurmIsLeftWithNoJob(t *testing.T) {
	c := newSlurmFleet(t, 1)
	occupy := func(first, second, third string) {
		for _, id := range []string{first, second} {
			c.spawn(id)
			c.awaitJob(id, isRunning)
		}
		c.spawn(third)
		c.awaitJob(third, func(job task.Job) bool { return job.ID != "" })
	}

	// A stop ends a job, whether it is pending or running.
	occupy("a", "b", "c")
	c.want("control stop c a b --jq '[.run.state, .run.job]' | uniq", `["stopped",null]`)
	c.awaitNoJobs()

	// So does a watchdog.
	c.agent(gatedAgent, `"slurm": {}, "watchdogs": {"stream": "2s"}, "recovery": {"restarts": 0}`)
	c.spawn("silent")
	c.awaitSh(`control status silent --jq '.run.attempts[0].killed_by' | grep -q stream-stall`)
	c.onHost("control stop silent")
	c.awaitNoJobs()
	c.agent(gatedAgent, `"slurm": {}`)

	// A supervisor's death ends its job, with no command to help.
	occupy("d", "e", "f")
	for _, p := range supervisorsOf(c.work) {
		c.must(syscall.Kill(p.pid, syscall.SIGKILL))
	}
	c.awaitSh(`jobs=$(squeue -h) && test -z "$jobs"`)
	c.want("grep -c '^f ' ../log/starts || true", "0")
	c.want("control stop d e f --jq .run.job | uniq", "null")
	c.awaitNoJobs()

	// After a reboot, Slurm still has the jobs, since no srun was left to end them.
	occupy("g", "h", "i")
	old := c.sh("squeue -h -o %i | xargs | tr ' ' ,")
	c.kill("host")
	c.bootHost()
	c.want("squeue -h | wc -l", "3")
	c.onHost("touch ../go/i; control resume")
	c.want("squeue -h -t pending,running -j "+old, "")
	c.onHost("control wait g h i")
	c.want("cat $FLEET_HOME/state/worktrees/g/g.txt | xargs", "begun done")
	c.awaitNoJobs()
}

// The job begins, and its agent says more than is buffered, while its supervisor waits for an answer from squeue.
func TestSlurmStopAsAJobBegins(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.agent(`seq 1000; touch "$WORK/spoke"; sleep 600`, `"slurm": {}`)
	c.write("bin/squeue", "#!/bin/sh\ntouch \"$WORK/asked\"; exec sleep 600\n")
	c.sh("scontrol update PartitionName=main State=DOWN")
	c.spawn("t")
	c.await("squeue is asked", func() bool { return c.exists("asked") })
	c.sh("rm ../bin/squeue; scontrol update PartitionName=main State=UP")
	c.await("the agent has spoken", func() bool { return c.exists("spoke") })
	c.want("control stop t --jq '[.run.state, .run.supervised // false]'", `["stopped",false]`)
	c.awaitNoJobs()
}

func TestSlurmRunOutlivesPreemptionAndATimeLimit(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.agent(`prompt=$(cat)
		case $prompt in *"You are the auditor"*)
			echo '{"verdict": "approved", "items": [{"item": 1, "met": true, "quote": "told to hurry"}]}'; exit ;;
		esac
		echo start >>starts
		case $prompt in *Hurry*) echo "told to hurry" >told; exit ;; esac
		sleep 600`, `"slurm": {}`)
	afterStart := func(n int) task.Job {
		c.await("the agent runs", func() bool { return strings.Count(c.read("home/state/worktrees/t/starts"), "\n") == n })
		return c.awaitJob("t", isRunning)
	}
	c.spawn("t")
	afterStart(1)
	c.sh("srun --partition=urgent --nodes=2 true")
	c.sh("scontrol update EndTime=now+1 JobId=" + afterStart(2).ID)
	third := afterStart(3)

	// A message that comes while the run is pending reaches its agent.
	c.sh("scontrol update PartitionName=main State=DOWN; scancel " + third.ID)
	c.awaitJob("t", func(job task.Job) bool { return job.Pending != "" })
	c.onHost("control relaunch t --note Hurry >../relaunched 2>&1 &")
	c.awaitSh("control status t --json | grep -q Hurry")
	time.Sleep(6 * time.Second) // That long after its start, a replacement that reports nothing counts as started.
	c.want("control status t --jq .run.relaunch.state", "trying")
	c.sh("scontrol update PartitionName=main State=UP")
	c.want("control wait t | audit-run --jq .audit.verdict", "approved")

	attempts := c.record("t").Run.Attempts
	for i, cause := range []string{"PREEMPTION", "TIME LIMIT"} {
		if !strings.Contains(attempts[i].Failure.Message, cause) {
			t.Errorf("attempt %d ended with %q, want %s in that", i+1, attempts[i].Failure.Message, cause)
		}
	}
	if auditor := attempts[len(attempts)-1]; auditor.Purpose != task.Auditing || auditor.Job == nil {
		t.Errorf("the last attempt is for %s, with the job %v", auditor.Purpose, auditor.Job)
	}
	c.want("control health --jq .", "")
	c.awaitNoJobs()
}

// A check that is cancelled has neither failed nor passed, whatever it exits with.
func TestSlurmCheckIsRunAgainFromItsStart(t *testing.T) {
	c := newSlurmFleet(t, 1)
	c.write("bin/check", `#!/bin/sh
		test -f "$1.txt" && test ! -e half-done || exit
		touch half-done
		mkdir "$WORK/log/check-$1" 2>/dev/null || { echo whole; exit 0; }
		trap "exit $2" TERM; sleep 600 & wait`)
	for status, id := range []string{"passes", "fails"} {
		c.sh("touch ../go/" + id)
		c.onHost(fmt.Sprintf(`echo '{"id": "%s", "brief": "Work"}' | spawn --check 'check %[1]s %d' --finish land --checks-only`, id, status))
		c.await("the check runs", func() bool { return c.exists("log/check-" + id) })
		c.sh("scancel " + c.awaitJob(id, isRunning).ID)
		c.want("control wait "+id+" --jq '[.run.standing, (.audit.checks[0] | .flaky, .output), .run.turns]'", `["landed",null,"whole",1]`)
	}
	c.awaitNoJobs()
}

func TestSlurmCancelledSetupOrAgentThatExitsZeroIsNotDone(t *testing.T) {
	c := newSlurmFleet(t, 1)
	c.write("bin/step", `#!/bin/sh
		mkdir "$WORK/log/$1" 2>/dev/null || { echo "$1" >>steps; exit; }
		trap "exit 0" TERM; touch "$WORK/log/$1/waits"; sleep 600 & wait`)
	c.agent("cat >/dev/null; exec step agent", `"slurm": {}`)
	c.spawn("t", `"setup": "step setup"`)
	for _, step := range []string{"setup", "agent"} {
		c.await("the "+step+" runs", func() bool { return c.exists("log/" + step + "/waits") })
		c.sh("scancel $(squeue -h -t running -o %i)")
	}
	c.want("control wait t --jq .run.state", "finished")
	c.want("xargs <$FLEET_HOME/state/worktrees/t/steps", "setup agent")
	c.awaitNoJobs()
}

func TestSlurmJobThatEndsWhileTheControllerIsDownIsNotLeft(t *testing.T) {
	c := newSlurmFleet(t, 1)
	c.spawn("t")
	c.awaitJob("t", isRunning)
	c.sh("scontrol shutdown slurmctld")
	c.await("the controller has gone", func() bool { return c.firstProcess("controller") == "" })
	c.kill("controller")
	c.onHost("touch ../go/t; control wait t")
	c.start("controller")
	c.awaitSh("squeue")
	c.onHost("control resume")
	c.awaitNoJobs()
}

func TestSlurmSettingsAreTriedAndMistakesNamed(t *testing.T) {
	c := newSlurmFleet(t, 1)
	finding := `control doctor --jq 'select(.check == "slurm") | .status + " " + .message' || true`
	wantPart := func(line, part string) {
		t.Helper()
		if got := c.onHost(line); !strings.Contains(got, part) {
			t.Errorf("%s gives %q, which lacks %q", line, got, part)
		}
	}
	wantPart(finding, "ok job ")

	// From inside an allocation, a run still gets a job of its own.
	c.sh("touch ../go/nested")
	c.onHost(`echo '{"id": "nested", "brief": "Work"}' | SLURM_JOB_ID=99999 SLURM_NTASKS=9 spawn | control wait`)

	// This agent can prove its steps only on a node.
	const onNode = `cat >/dev/null; test -n "$SLURMD_NODENAME" && echo hello >hello.txt && git hash-object seed.txt >hash.txt`
	c.agent(onNode, `"slurm": {}`)
	wantPart("control doctor --live || true", "write, run worked")

	// An agent's own failure is told in its own words.
	c.agent(`echo "no such flag" >&2; exit 3`, `"slurm": {}`)
	c.spawn("fails")
	c.want("control wait fails --jq '.run.attempts[0].failure.message' || true", "no such flag")

	c.agent(gatedAgent, `"slurm": {"args": ["--partition=absent"]}`)
	wantPart(finding, "problem Slurm refuses the job: invalid partition")
	wantPart(`echo '{"id": "t", "brief": "Work"}' | spawn | control wait --jq '.run.cause + " " + .run.reason' || true`, "slurm Slurm refuses the job")

	// The nodes have directories of their own where the repository is, then the checkout, and then the home.
	c.agent(gatedAgent, `"slurm": {}`)
	c.needs("mount")
	for _, hidden := range []struct{ dir, want string }{
		{"project", "does not see the repository"}, {"home/state/tmp", "the job cannot start on the node"}, {"home", "every node needs the home"},
	} {
		for _, node := range []string{"n1", "n2"} {
			c.sh("nsenter --mount --target " + c.firstProcess(node) + " mount -t tmpfs none $WORK/" + hidden.dir)
		}
		wantPart(finding, hidden.want)
	}
	c.awaitNoJobs()
}
