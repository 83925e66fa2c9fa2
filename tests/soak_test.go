package tests

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

var (
	soakTasks = flag.Int("soak.tasks", 10, "how many tasks TestSoak runs, in batches of ten")
	soakSeed  = flag.Uint64("soak.seed", 1, "the seed of TestSoak")
)

const (
	soakBatch    = 10
	killsPerTask = 6
)

// soakAgent meets the provider faults that were chosen for its task, one in each call, and leaves a
// process behind each time. A liar does other work than it was asked for.
const soakAgent = `prompt=$(cat)
setsid sleep 3600 </dev/null >/dev/null 2>&1 &
for fault in "$WORK/faults/$FLEET_TASK".*; do
	[ -e "$fault" ] || break
	text=$(cat "$fault") && rm "$fault" && echo "$text" >&2 && exit 1
done
sleep 0.1
case $prompt in
*'You are the auditor'*)
	echo "{\"verdict\": \"approved\", \"items\": [{\"item\": 1, \"met\": true, \"quote\": \"the work of $FLEET_TASK\"}], \"fixes\": []}" ;;
*)
	case $FLEET_TASK in liar*) file=lie-$FLEET_TASK ;; *) file=$FLEET_TASK ;; esac
	echo "the work of $FLEET_TASK" >"$file"
	echo 'Outcome: done' ;;
esac`

var soakFaults = []string{"503 Service unavailable", "429 Too many requests, try again in 100ms", "You have hit your usage limit. It resets in 1s."}

// TestSoak kills pipeline stages, supervisors and agents at random while providers fail,
// and then runs the same pipelines again. The seed fixes the tasks, the faults and the
// random choices; which process a kill meets depends on timing.
func TestSoak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it finds its processes through /proc")
	}
	if testing.Short() {
		t.Skip("skipped: " + slowReason)
	}
	t.Parallel()
	s, random := newSandbox(t), rand.New(rand.NewPCG(*soakSeed, 10))
	s.needs("setsid", "timeout")
	s.agent(soakAgent, `"recovery": {"pause": "10ms", "first_wait": "100ms", "wait": "200ms", "max_wait": "1s"}`)
	s.write("home/config/crew-dispatch.json", `{"default": [{"harness": "scripted", "model": "a"}, {"harness": "scripted", "model": "b"}]}`)

	var ids []string
	kills := map[string]int{}
	for len(ids) < *soakTasks {
		var piped, stored strings.Builder
		for i := range soakBatch {
			id, needs := fmt.Sprint("task", len(ids)), ""
			switch i % 5 {
			case 4:
				id = fmt.Sprint("liar", len(ids))
			case 2:
				needs = `"` + ids[len(ids)-2] + `"`
			}
			for n := range max(0, random.IntN(5)-2) {
				s.write(fmt.Sprintf("faults/%s.%d", id, n), soakFaults[random.IntN(len(soakFaults))])
			}
			fmt.Fprintf([]*strings.Builder{&piped, &stored}[i/5], `{"id": %q, "brief": "Work", "needs": [%s], "done_when": [{"run": "test -s %[1]s"}]}`+"\n", id, needs)
			ids = append(ids, id)
		}
		s.write("piped.jsonl", piped.String())
		s.write("stored.jsonl", stored.String())
		runUnderKills(s, random, kills)
	}
	s.await("no process is left", func() bool { return len(processesOf(s.work)) == 0 })
	checkSoak(s, ids)
	total := 0
	for n := range maps.Values(kills) {
		total += n
	}
	t.Logf("%d tasks, %d kills: %v", len(ids), total, kills)
}

// runUnderKills repeats both kinds of pipeline while it kills their processes, and then lets them end.
func runUnderKills(s *sandbox, random *rand.Rand, kills map[string]int) {
	var killsOver atomic.Bool
	var drivers sync.WaitGroup
	for _, pipeline := range []string{
		"dispatch-resolve ../piped.jsonl | spawn --retry | control wait | audit-run | control land",
		"dispatch-resolve ../stored.jsonl | spawn --retry --finish land | control wait",
	} {
		drivers.Go(func() {
			// Two passes follow the last kill. A run whose agent was killed just before them
			// fails in the first, and the second retries it.
			for passes := 0; passes < 2; {
				if killsOver.Load() {
					passes++
				}
				// A liar fails the pipeline even when all is well, so only a hang counts.
				if proc.ExitCode(s.command("timeout 120 sh -c '"+pipeline+"'").Run()) == 124 {
					left, _ := s.command(`control status --all --jq 'select(.landed | not) | [.id, .run.standing, .run.next.why]'`).CombinedOutput()
					s.Errorf("it hangs: %s\n%s", pipeline, left)
				}
			}
		})
	}
	for killed := 0; killed < soakBatch*killsPerTask; {
		time.Sleep(time.Duration(random.IntN(120)) * time.Millisecond)
		// Choosing the kind first keeps the long-lived stages from getting nearly every kill.
		kind := []string{"dispatch-resolve", "spawn", "wait", "audit-run", "land", "supervisor", "supervisor", "agent"}[random.IntN(8)]
		victims := slices.DeleteFunc(processesOf(s.work), func(p process) bool { return p.kind() != kind })
		if len(victims) > 0 && syscall.Kill(victims[random.IntN(len(victims))].pid, syscall.SIGKILL) == nil {
			killed++
			kills[kind]++
		}
	}
	killsOver.Store(true)
	drivers.Wait()
}

func (p process) kind() string {
	argv := append(p.argv, "", "")
	switch name := filepath.Base(argv[0]); {
	case argv[1] == "--supervise" || argv[1] == "--alarm":
		return "supervisor"
	case name == "control":
		return argv[1]
	case name == "sh":
		return filepath.Base(argv[1])
	default:
		return name
	}
}

func checkSoak(s *sandbox, ids []string) {
	all := s.runs()
	if len(all) != len(ids) {
		s.Errorf("%d records for %d tasks", len(all), len(ids))
	}
	honest := 0
	for _, t := range all {
		_, missing := os.Stat(s.path("project/" + t.ID))
		switch {
		case strings.HasPrefix(t.ID, "liar"):
			if t.Verdict() != task.Disapproved || t.Landed != nil {
				s.Errorf("%s is %s (%s) with the verdict %q, landed: %v", t.ID, t.Run.State, t.Run.Reason, t.Verdict(), t.Landed)
			}
		case t.Verdict() != task.Approved || !t.IsLanded() || missing != nil:
			s.Errorf("%s did not land: %s", t.ID, s.sh("control status --json "+t.ID+"; control logs "+t.ID))
		default:
			honest++
		}
	}
	if lies := s.sh("git log --format= --name-only main -- 'lie-*'"); lies != "" {
		s.Errorf("unapproved work landed: %s", lies)
	}
	if commits := s.sh("git rev-list --count --first-parent main"); commits != fmt.Sprint(honest+1) {
		s.Errorf("main has %s commits for %d landings", commits, honest)
	}
	if dirt := s.sh("git fsck --no-dangling --no-progress && git status --porcelain"); dirt != "" {
		s.Errorf("the repository is not clean: %s", dirt)
	}
}
