package tests

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"fleetkit/tests/rig"
)

// Slurm takes five minutes by default to notice a dead node, and a limit of ours can be shorter.
func TestSlurmNodeThatFreezesIsNoStallAndNoTimeout(t *testing.T) {
	c := newSlurmFleet(t, 1, `"watchdogs": {"stream": "10s"}, "recovery": {"restarts": 0}`)
	c.write("bin/check", "#!/bin/sh\n! mkdir \"$WORK/log/check\" || exec sleep 600\n")
	freezeOnceRunning := func(program string) {
		c.await(program+" runs", func() bool { return c.exists("log/" + program) })
		for _, node := range []string{"n1", "n2"} {
			c.signalNode(node, "--in-job", syscall.SIGSTOP)
		}
	}
	c.spawn("t", `"check_timeout": "10s", "done_when": {"run": "check"}`)
	freezeOnceRunning("t")
	c.want("control wait t --jq '[.run.attempts[].killed_by]'", "[null,null]")
	c.onHost("audit-run --checks-only t >../audit.json 2>&1 &")
	freezeOnceRunning("check")
	c.awaitSh(`control status t --jq .run.standing | grep -qv auditing`)
	c.want("control status t --jq .audit.verdict", "approved")
	c.awaitNoJobs()
}

// Slurm cannot end the first copy here, which is not confined. It ignores signals, and a detached child of it writes by a full path.
func TestSlurmEndsTheFirstCopyBeforeTheSecondBegins(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.needs("flock", "setsid")
	c.agent(`cat >/dev/null
		if mkdir "$WORK/first"; then
			trap '' TERM HUP PIPE
			setsid flock "$WORK/first" sh -c 'while :; do echo spoilt >>"$PWD/work"; sleep 0.05; done' &
			sleep 600
		fi
		flock --nonblock "$WORK/first" echo alone >work`, `"slurm": {}`)
	c.spawn("t")
	first := c.awaitJob("t", isRunning)
	c.await("the first copy is writing", func() bool { return c.exists("home/state/worktrees/t/work") })
	c.signalNode(first.Node, "slurmd", syscall.SIGKILL)
	c.signalNode(first.Node, "slurmstepd:", syscall.SIGSTOP)
	c.sh("scontrol update State=DOWN Reason=test NodeName=" + first.Node)

	c.want("control wait t --jq '.run.attempts | length'", "2")
	c.want("git show fleet/t:work", "alone")
	c.awaitNoJobs()
}

// twoCopies is a program whose first copy goes on after the second has begun, and tries every way to the second's files.
const twoCopies = `#!/bin/sh
if mkdir "$WORK/log/first" 2>/dev/null; then
	trap '' PIPE
	echo early >kept
	echo "$SLURMD_NODENAME" >"$WORK/log/node"
	until [ -e "$WORK/log/second" ]; do sleep 0.1; done
	for dir in . "$PWD" "../${PWD##*/}"; do
		echo spoilt >>"$dir/work"
		echo spoilt >"$dir/stray"
	done
	mv "$PWD" "$PWD.moved"
	rm -rf "$PWD"
	touch "$WORK/log/tried"
	sleep 600
fi
echo good >work
touch "$WORK/log/second"
until [ -e "$WORK/log/tried" ]; do sleep 0.1; done
test "$(cat "$PWD/work")" = good && test ! -e stray`

// failNode does the worst that a node can: its job's program goes on, and nothing that could end it runs any more.
func (c *cluster) failNode(node string) {
	c.signalNode(node, "slurmd", syscall.SIGKILL)
	c.signalNode(node, "--in-job", syscall.SIGSTOP)
	c.signalNode(node, "slurmstepd:", syscall.SIGSTOP)
	c.sh("scontrol update State=DOWN Reason=test NodeName=" + node)
}

func TestSlurmFencesACopyThatCannotBeEnded(t *testing.T) {
	t.Parallel()
	for _, try := range []struct {
		name, settings, env string
		agent, setup, check string
	}{
		{name: "agent", agent: "copy"},
		{name: "agent of root", agent: "copy", env: "AS_USER="},
		{name: "confined agent with no namespace", agent: "copy", settings: `"slurm": {"namespace": false}, "confine": true`},
		{name: "setup", setup: "copy"},
		{name: "check", check: "copy"},
	} {
		t.Run(try.name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			c.write("bin/copy", twoCopies)
			c.sh("mkdir ../log")
			c.agent("cat >/dev/null; echo hello >hello.txt; "+try.agent, cmp.Or(try.settings, `"slurm": {}`), fmt.Sprintf(`"writable": [%q]`, c.path("log")))
			c.onHost(fmt.Sprintf(`echo '{"id": "t", "brief": "Work"}' | %s spawn --setup %s --check 'test -f hello.txt && %s' --finish land --checks-only`,
				try.env, cmp.Or(try.setup, "true"), cmp.Or(try.check, "true")))

			c.await("the first copy has done some work", func() bool { return strings.HasSuffix(c.read("log/node"), "\n") })
			c.failNode(strings.TrimSpace(c.read("log/node")))

			c.want("control wait t --jq '[.run.standing, .run.turns, .audit.checks[0].flaky]'", `["landed",1,null]`)
			if try.agent != "" {
				c.want("cat work kept | xargs", "good early")
				c.want("control status t --jq '[.run.attempts[].job.node] | sort'", `["n1","n2"]`)
			}
			c.awaitNoJobs()
		})
	}
}

// twoCopiesModel has a first copy that outlasts its node's failure, and writes once the second has. It finishes
// one step before that, because omp resumes without a call that got no result.
const twoCopiesModel = `on * do not repeat a step
  run echo good >work; touch $WORK/log/second; until [ -e $WORK/log/tried ]; do sleep 0.2; done
  say Outcome: done
on *
  run echo early >kept
  run echo $SLURMD_NODENAME >node; until [ -e $WORK/log/second ]; do sleep 0.2; done; echo spoilt | tee -a "$PWD/work"; touch $WORK/log/tried
  say Outcome: done`

func TestSlurmFencedCLIGoesOnWithItsConversation(t *testing.T) {
	onEachCLIAsAJob(t, twoCopiesModel, false, func(_ *testing.T, c *cluster, cli rig.CLI) {
		c.needs("jq")
		c.failNode(c.awaitJob("t", isRunning).Node)
		c.want("control wait t --jq .run.state", "finished")
		c.want("git show fleet/t:kept fleet/t:work | xargs", "early good")
		if cli.Name == "copilot" {
			return // Its first copy can keep the conversation locked, and a new one is then begun.
		}
		const saidByBoth = `[.history[] | select(.role == "assistant").text] | add // "" | contains("echo early") and contains("echo good")`
		c.want("jq -s 'any("+saidByBoth+")' ../requests.jsonl", "true")
	})
}

func TestSlurmNodeWithNoNamespacesIsNamed(t *testing.T) {
	c := newSlurmFleet(t, 1)
	c.needs("setpriv")
	const withoutNamespaces = "export AS_USER='setpriv --bounding-set -sys_admin'; "
	run := withoutNamespaces + `touch ../go/t; echo '{"id": "t", "brief": "Work"}' | spawn --retry | control wait --jq '.run | .reason // .state' || true`
	for _, line := range []string{withoutNamespaces + "control doctor || true", run} {
		if got := c.onHost(line); !strings.Contains(got, "it gets no mount namespace") {
			t.Errorf("%s does not name the cause: %s", line, got)
		}
	}
	c.agent(gatedAgent, `"slurm": {"namespace": false}`)
	c.want(run, "finished")
	c.awaitNoJobs()
}

// The home's file system has restrictions here, as a shared one has.
func TestSlurmNamespaceLeavesAnAgentItsRights(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.needs("bwrap", "mount")
	for _, node := range []string{"n1", "n2"} {
		c.sh("nsenter --mount --target " + c.firstProcess(node) + " mount --bind -o nosuid,nodev,noatime $FLEET_HOME $FLEET_HOME")
	}
	c.agent(`cat >/dev/null; set -e
		id -u >facts
		bwrap --ro-bind / / --bind "$PWD" "$PWD" sh -c 'echo sandboxed >>facts'
		echo '{"id": "child", "brief": "Work"}' | spawn --jq .error.code >>facts || true`, `"slurm": {}`)
	c.spawn("t")
	c.onHost("control wait t")
	c.want("git show fleet/t:facts | xargs", "1000 sandboxed nested-spawn")
}

// The agent here sends a message to a run that has ended. That run's supervisor must not start inside the job.
func TestSlurmJobStartsNoSupervisor(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.agent(`cat >/dev/null; echo turn >>turns
		[ "$FLEET_TASK" = other ] || { control send other "Go on" && control status other --jq .run.state >seen; }`, `"slurm": {}`)
	for _, id := range []string{"other", "sender"} {
		c.spawn(id)
		c.onHost("control wait " + id)
	}
	c.want("control wait other --jq .run.state", "finished")
	c.want("git show fleet/sender:seen fleet/other:turns | xargs", "queued turn turn")
	c.awaitNoJobs()
}
