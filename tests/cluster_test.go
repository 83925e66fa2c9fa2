package tests

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"fleetkit/lib/task"
	"fleetkit/tests/rig"
)

// cluster is a sandbox with a real slurmctld and two slurmd. Each daemon, each step of a job and the
// submitting host has a PID namespace of its own, so none can see or outlive what it could not on a real cluster.
type cluster struct {
	*sandbox
	parts map[string]*exec.Cmd
}

const inOwnNamespace = "unshare --pid --fork --mount-proc --kill-child "

// clusterSrun puts the program, which follows "--", in a namespace. Real clusters do that with cgroups.
// The daemons need root, so $AS_USER makes the program an ordinary user, with no capability.
const clusterSrun = `#!/bin/sh
for word; do
	shift
	set -- "$@" "$word"
	[ "$word" != -- ] || [ -n "${moved-}" ] || { moved=1; set -- "$@" ` + inOwnNamespace + `$AS_USER; }
done
exec "$WORK/.system/srun" "$@"
`

func newCluster(tb testing.TB, cpusEach int) *cluster {
	if !rig.Real() || os.Geteuid() != 0 || !onlyLoopback() {
		tb.Skip("a Slurm cluster needs FLEETKIT_REAL=1, root and a network namespace")
	}
	c := &cluster{sandbox: newSandbox(tb), parts: map[string]*exec.Cmd{}}
	c.needs("munged", "slurmctld", "slurmd", "srun", "squeue", "scancel", "sinfo", "scontrol", "unshare", "nsenter", "ip")
	c.env = append(c.env, "SLURM_CONF="+c.path("slurm/slurm.conf"), "AS_USER=unshare --map-user=1000 --map-group=1000")
	c.write("bin/srun", clusterSrun)

	// With 127.0.0.1 as the only address, getaddrinfo finds nothing for any daemon.
	c.sh("ip addr replace 127.0.0.2/8 dev lo")
	c.sh(fmt.Sprintf("$ROOT/tests/testdata/slurm-cluster configure %d %d %d %d", c.port(), c.port(), c.port(), cpusEach))
	tb.Cleanup(func() {
		for name := range c.parts {
			c.kill(name)
		}
	})
	c.start("munge")
	c.await("munged listens", func() bool { return c.exists("slurm/munge.sock") })
	for _, name := range []string{"controller", "n1", "n2"} {
		c.start(name)
	}
	c.bootHost()
	c.awaitSh(`test "$(sinfo -h -N -p main -o %t | xargs)" = "idle idle"`)
	return c
}

func onlyLoopback() bool {
	interfaces, err := net.Interfaces()
	leadsOut := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	return err == nil && !slices.ContainsFunc(interfaces, leadsOut)
}

// lastPort counts the ports that clusters have taken. They lie below those that the kernel hands out.
var lastPort atomic.Int32

func (c *cluster) port() int32 { return 17000 + lastPort.Add(1) }

func (c *cluster) start(name string) {
	c.run(name, "$ROOT/tests/testdata/slurm-cluster "+name)
}

func (c *cluster) run(name, line string) {
	cmd := c.command("exec " + inOwnNamespace + line)
	c.must(cmd.Start())
	c.parts[name] = cmd
}

// kill ends a part with all that runs in it, as a power cut would.
func (c *cluster) kill(name string) {
	cmd := c.parts[name]
	first := c.firstProcess(name)
	_ = cmd.Process.Signal(syscall.SIGKILL) // It may have ended by itself.
	_ = cmd.Wait()
	delete(c.parts, name)
	c.await(name+" has gone", func() bool {
		_, err := os.Stat("/proc/" + first + "/ns/pid")
		return first == "" || err != nil
	})
}

// firstProcess returns the id here of the process that is number 1 in a part's namespace, once there is one.
func (c *cluster) firstProcess(name string) string {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", c.parts[name].Process.Pid))
	return strings.TrimSpace(string(children))
}

// bootHost starts the submitting host. Its first process reaps the supervisors that end.
func (c *cluster) bootHost() {
	c.run("host", `sh -c 'touch ../booted; sleep infinity & wait'`)
	c.awaitSh("rm ../booted")
	c.write("bin/onhost", "#!/bin/sh\nexec nsenter --pid --mount --wd=\"$PWD\" --target "+c.firstProcess("host")+" sh -c \"$1\"\n")
}

// onHost runs a line of sh on the submitting host. It must succeed.
func (c *cluster) onHost(line string) string {
	c.Helper()
	return c.sh("onhost '" + strings.ReplaceAll(line, "'", `'\''`) + "'")
}

// awaitSh repeats a line of sh until it succeeds.
func (c *cluster) awaitSh(line string) {
	c.Helper()
	c.await(line, func() bool {
		if c.command(line).Run() == nil {
			return true
		}
		time.Sleep(200 * time.Millisecond)
		return false
	})
}

// signalNode sends a signal to those of the processes on a node whose command line has a word.
func (c *cluster) signalNode(node, word string, signal syscall.Signal) {
	var visit func(pid string)
	visit = func(pid string) {
		lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				visit(child)
			}
		}
		argv, _ := os.ReadFile("/proc/" + pid + "/cmdline")
		if id, _ := strconv.Atoi(pid); slices.Contains(strings.Split(string(argv), "\x00"), word) {
			_ = syscall.Kill(id, signal) // It may have ended by itself.
		}
	}
	visit(c.firstProcess(node))
}

// record returns a task's record.
func (c *cluster) record(id string) *task.Task {
	c.Helper()
	all := c.runs()
	i := slices.IndexFunc(all, func(t *task.Task) bool { return t.ID == id })
	if i < 0 {
		c.Fatalf("there is no run %s", id)
	}
	return all[i]
}

// awaitJob waits until a run shows a job of which a condition holds, and returns that.
func (c *cluster) awaitJob(id string, holds func(task.Job) bool) (job task.Job) {
	c.Helper()
	c.await(id+" shows its job", func() bool {
		if shown := c.record(id).Run.Job; shown != nil {
			job = *shown
			return holds(job)
		}
		return false
	})
	return job
}

func isRunning(job task.Job) bool { return job.Node != "" }

// awaitNoJobs waits until neither Slurm nor the home knows of a job.
func (c *cluster) awaitNoJobs() {
	c.Helper()
	c.awaitSh(`jobs=$(squeue -h) && test -z "$jobs"`)
	c.await("no lease is left", func() bool { return !c.exists("home/state/jobs/*") })
}
