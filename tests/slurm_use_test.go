package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"fleetkit/lib/confine"
	"fleetkit/lib/task"
	"fleetkit/tests/model"
	"fleetkit/tests/rig"
)

// steeredModel works until its job is cancelled, goes on until it is sent a message, and then approves as an auditor.
// Going on has a rule of its own, because a CLI whose command is ended first may ask for one more step as it dies.
const steeredModel = `on * You are the auditor
  say {"verdict": "approved", "items": [{"item": 1, "met": true, "quote": "told by a message"}], "fixes": []}
on * Write it down
  run echo told by a message >told; touch $WORK/trespass; true
  say Outcome: done
on * do not repeat a step
  run touch again; until [ -e $WORK/go ]; do sleep 0.2; done
  say Outcome: done
on *
  run echo $SLURMD_NODENAME >node; sleep 600
  hang`

// onEachCLIAsAJob spawns the task t, on a model and a cluster of its own, for each CLI that is wanted.
func onEachCLIAsAJob(t *testing.T, script string, confined bool, test func(*testing.T, *cluster, rig.CLI)) {
	for _, name := range []string{"pi", "claude", "codex", "omp", "opencode", "gemini", "qwen", "copilot"} {
		cli, _ := rig.Get(name)
		if !cli.Wanted() {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			if err := confine.Available(); err != nil {
				t.Skip(err)
			}
			requests, err := os.Create(c.path("requests.jsonl"))
			c.must(err)
			defer requests.Close()
			server, err := model.Start(script, requests)
			c.must(err)
			defer server.Close()
			c.install(name, server)
			c.sh("mkdir ../log")
			c.write("home/config/fleet.json", fmt.Sprintf(`{"slurm": {}, "confine": %t, "writable": [%q]}`, confined, c.path("log")))
			c.spawn("t", fmt.Sprintf(`"use": {"harness": %q, "model": %q}`, name, cli.Big))
			c.await("the agent is in its first tool call", func() bool { return c.read("home/state/worktrees/t/node") != "" })

			test(t, c, cli)
			c.want("control health --jq .", "")
			c.awaitNoJobs()
		})
	}
}

func TestSlurmRunsRealCLIs(t *testing.T) {
	onEachCLIAsAJob(t, steeredModel, true, func(t *testing.T, c *cluster, cli rig.CLI) {
		c.sh("scancel " + c.awaitJob("t", isRunning).ID)
		c.await("it has gone on", func() bool { return c.exists("home/state/worktrees/t/again") })
		c.onHost("control send t Write it down; touch ../go")
		c.want(fmt.Sprintf("control wait t | audit-run --auditor %s:%s | control land --jq .run.standing", cli.Name, cli.Big), "landed")
		c.want("cut -c 1 node; cat told; test ! -e ../trespass", "n\ntold by a message")

		attempts := c.record("t").Run.Attempts
		for i, attempt := range attempts {
			sameConversation := attempt.Purpose == task.Auditing || attempt.Session == attempts[0].Session
			if attempt.Job == nil || !sameConversation || (attempt.Failure != nil) != (i == 0) {
				t.Errorf("attempt %d is %+v, with the failure %v", i+1, attempt, attempt.Failure)
			}
		}
	})
}

func TestSlurmInterruptIsNoLostJob(t *testing.T) {
	onEachCLIAsAJob(t, steeredModel, true, func(_ *testing.T, c *cluster, _ rig.CLI) {
		c.want("control interrupt t --jq .run.state", "stopped")
		c.awaitNoJobs()
		c.want("control send t Write it down | control wait --jq '.run.attempts | map(.session) | unique | length'", "1")
		c.want("git show fleet/t:told", "told by a message")
	})
}

func TestSlurmCarriesArgumentsAndOutputWhole(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.agent(`echo "${GOMAXPROCS-unset}" >cores`, `"slurm": {}`)
	c.sh("head -c 3000000 /dev/urandom >../random")
	c.spawn("t", `"setup": ":"`,
		`"done_when": [{"run": "cat $WORK/random"}, {"run": "head -c 100000000 /dev/zero | tr -c x x; echo; echo end"}, {"run": "exit 75"}]`)
	c.want("control wait t | audit-run --checks-only --jq '[.audit.checks[].exit]' || true", "[0,0,75]")
	c.want("git show fleet/t:cores", "unset")
	checks := c.record("t").Audit.Checks
	if log, _ := os.ReadFile(checks[0].Log); string(log) != c.read("random") {
		t.Errorf("the log has %d bytes, and differs from what the check wrote", len(log))
	}
	if !strings.HasSuffix(checks[1].Output, "xxx\nend") {
		t.Errorf("the long output is kept as %.100q", checks[1].Output)
	}
	c.awaitNoJobs()
}

func TestSlurmLandingWaitsForItsCheck(t *testing.T) {
	c := newSlurmFleet(t, 1)
	c.sh("touch ../go/t")
	c.spawn("t", `"done_when": {"run": "test -f t.txt"}`)
	c.onHost("control wait t | audit-run --checks-only")
	c.sh("echo >other; git add other; git commit -qm Other; scontrol update PartitionName=main State=DOWN")
	land := func() {
		c.onHost("control land t >../landed 2>&1 & echo $! >../lander")
		c.awaitSh(`control status t --jq .run.next.why | grep -q "pending in Slurm: PartitionDown"`)
	}

	// A landing that is ended meanwhile leaves no job, and the work approved.
	land()
	c.onHost("kill $(cat ../lander)")
	c.awaitNoJobs()
	c.awaitSh(`test "$(control status t --jq '[.run.standing, .run.job]')" = '["approved",null]'`)

	land()
	c.sh("scontrol update PartitionName=main State=UP")
	c.awaitSh("test -f t.txt")
	c.awaitNoJobs()
}
