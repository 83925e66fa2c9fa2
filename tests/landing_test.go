package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var powerCuts = flag.Int("soak.cuts", 12, "how often TestPowerCuts cuts the power")

// changelogAgent adds its task's line to CHANGES if that is named log..., and keeps both sides of a conflict
// there. Every task writes a directory of files, so that a checkout takes long enough to be cut.
const changelogAgent = `cat >/dev/null
echo "$FLEET_TASK" >>"$WORK/turns"
mkdir -p "work/$FLEET_TASK"
for file in $(seq ${FILES:-1}); do echo "$FLEET_TASK" >"work/$FLEET_TASK/$file"; done
case $FLEET_TASK in log*)
	{ grep '^log' CHANGES | grep -vx "$FLEET_TASK"; echo "$FLEET_TASK"; } >"$WORK/$FLEET_TASK.lines"
	cp "$WORK/$FLEET_TASK.lines" CHANGES ;;
esac`

// BenchmarkLandingQueue counts how often landing runs a check that 100 approved tasks share.
func BenchmarkLandingQueue(b *testing.B) {
	ways := map[string]string{
		"Pipe":   "control status --json | control land",
		"Finish": "control status --json | spawn --finish land --checks-only | control wait",
	}
	for _, way := range []string{"Pipe", "Finish"} {
		for _, c := range []struct{ bad, limit int }{{0, 8}, {5, 45}} {
			b.Run(fmt.Sprintf("%s/%dBad", way, c.bad), func(b *testing.B) {
				bad := rand.New(rand.NewPCG(1, 1)).Perm(100)[:c.bad]
				s := approveHundred(b, bad)
				took := s.time(ways[way] + " >/dev/null || true")
				checks := strings.Count(s.read("checks"), "\n")
				b.ReportMetric(float64(took), "ns/op")
				b.ReportMetric(float64(checks), "checks")
				if checks > c.limit {
					b.Errorf("the check ran %d times", checks)
				}
				for _, t := range s.runs() {
					if isBad := strings.HasPrefix(t.ID, "bad"); t.IsLanded() == isBad {
						b.Errorf("%s is %s", t.ID, t.Run.Standing)
					}
				}
			})
		}
	}
}

// approveHundred leaves 100 approved runs. The bad ones break the check only with a commit that main has gained since.
func approveHundred(b *testing.B, bad []int) *sandbox {
	s := newSandbox(b)
	s.agent(changelogAgent)
	s.write("project/.fleet.json", `{"checks": ["echo >>$WORK/checks; sleep 0.5; ! ls strict work/bad*"]}`)
	var tasks strings.Builder
	for i := range 100 {
		name := "good"
		if slices.Contains(bad, i) {
			name = "bad"
		}
		fmt.Fprintf(&tasks, `{"id": "%s%d", "brief": "Work"}`+"\n", name, i)
	}
	s.write("tasks.jsonl", tasks.String())
	s.sh("spawn ../tasks.jsonl | control wait | audit-run --checks-only >/dev/null")
	s.sh("touch strict && git add . && git commit -qm strict && rm ../checks")
	return s
}

// BenchmarkLandingChangelog counts the workers' turns for twelve tasks that each add a line to one file.
func BenchmarkLandingChangelog(b *testing.B) {
	for way, line := range map[string]string{
		"Pipe":   "spawn ../tasks.jsonl | control wait | audit-run --checks-only | control land --rework",
		"Finish": "spawn --finish land --checks-only --rework 1 ../tasks.jsonl | control wait",
	} {
		b.Run(way, func(b *testing.B) {
			s := newSandbox(b)
			s.agent(changelogAgent)
			s.sh(`touch CHANGES && git add . && git commit -qm changes`)
			s.sh(`seq 12 | sed 's/.*/{"id": "log&", "brief": "Work", "done_when": {"run": "grep -x log& CHANGES"}}/' >../tasks.jsonl`)
			b.ReportMetric(float64(s.time(line)), "ns/op")
			turns := strings.Count(s.read("turns"), "\n")
			b.ReportMetric(float64(turns), "turns")
			if lines := strings.Count(s.read("project/CHANGES"), "\n"); lines != 12 || turns > 24 {
				b.Errorf("%d lines have landed in %d turns", lines, turns)
			}
		})
	}
}

// TestPowerCuts kills a whole PID namespace, git included, while approved work with dependencies and conflicts
// lands, and while an editor runs git status. Only control resume is run after each cut. The seed fixes
// the random choices; what a cut meets depends on timing.
func TestPowerCuts(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: " + slowReason)
	}
	if err := exec.Command("unshare", append(ownNamespace, "true")...).Run(); err != nil {
		t.Skipf("no PID namespace can be made: %v", err)
	}
	t.Parallel()
	random := rand.New(rand.NewPCG(*soakSeed, 20))
	met := map[string]int{}
	for cuts, batches := 0, 0; cuts < *powerCuts && !t.Failed(); batches++ {
		t.Run(fmt.Sprint("batch", batches), func(t *testing.T) {
			style := []string{"squash", "merge"}[batches%2]
			cuts += landUnderCuts(newSandbox(t), style, min(*powerCuts-cuts, (*powerCuts+1)/2, cutsPerBatch), random, met)
		})
	}
	t.Logf("%d cuts left behind: %v", *powerCuts, met)
}

const cutsPerBatch = 25

var ownNamespace = []string{"--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"}

// leftovers are the signs of a landing that was cut short, by their paths under $WORK.
var leftovers = map[string]string{
	"intent":   "home/state/landings/*/intent.json",
	"our lock": "project/.git/fleetkit-index",
	"move":     "project/.git/fleetkit-move.json",
	"ref lock": "project/.git/refs/heads/main.lock",
	"checks":   "home/state/landings/*/checkout",
	"stack":    "home/state/landings/*/stack",
}

func landUnderCuts(s *sandbox, style string, limit int, random *rand.Rand, met map[string]int) (cuts int) {
	s.needs("unshare")
	s.env = append(s.env, "FILES=40")
	s.agent(changelogAgent, `"jobs": 3`)
	s.write("project/.fleet.json", `{"checks": ["! grep '^[<=>]' CHANGES"], "land": {"style": "`+style+`"}}`)
	s.sh("touch CHANGES && git add . && git commit -qm changes && git tag start && echo mine >>README")
	needs := map[string]string{"a": "", "b": "a", "c": "b", "d": "", "e": "", "log1": "", "log2": "", "log3": "", "f": "log2"}
	ids := []string{"a", "log1", "d", "b", "log2", "e", "c", "log3", "f"}
	var tasks strings.Builder
	for _, id := range ids {
		list := strings.TrimSuffix(`"`+needs[id]+`"`, `""`)
		fmt.Fprintf(&tasks, `{"id": %q, "brief": "Work", "needs": [%s], "done_when": {"run": "test -s work/%[1]s/40"}}`+"\n", id, list)
	}
	s.write("tasks.jsonl", tasks.String())
	s.sh("spawn ../tasks.jsonl | control wait | audit-run --checks-only >/dev/null")

	// The plans are stored while a lock keeps them from landing, so that every cut finds them all on disk.
	s.write("project/.git/index.lock", "")
	cutAt(s, "spawn --finish land --checks-only --rework 1 ../tasks.jsonl >/dev/null && touch ../stored", func() bool { return s.exists("stored") }, 0)
	s.sh("rm .git/index.lock")
	stopEditor := runEditor(s)
	defer stopEditor()

	for cuts < limit {
		// Most of the time goes on other things than the move of the branch, so most cuts aim at that.
		sign := leftovers[[]string{"move", "move", "our lock", "intent", "ref lock", "checks", "stack"}[random.IntN(7)]]
		delay := time.Duration(random.IntN(15_000)) * time.Microsecond
		if random.IntN(4) == 0 {
			sign = "project"
			delay *= 80
		}
		s.sh("rm -f ../resumed ../over")
		ready := func() bool { return s.exists("over") || (s.exists("resumed") && s.exists(sign)) }
		cutAt(s, "control resume >/dev/null; touch ../resumed; control wait --all >/dev/null 2>&1; touch ../over", ready, delay)
		if s.exists("over") {
			break
		}
		cuts++
		for name, sign := range leftovers {
			if s.exists(sign) {
				met[name]++
			}
		}
	}
	s.sh("control resume >/dev/null; control wait --all >/dev/null || { control status --json; exit 1; } >&2")
	stopEditor()
	checkLandedOnce(s, ids, style)
	return cuts
}

// cutAt runs a line in a PID namespace of its own, and kills that some time after a condition holds.
func cutAt(s *sandbox, line string, ready func() bool, delay time.Duration) {
	cmd := s.command("exec unshare " + strings.Join(ownNamespace, " ") + " sh -c '" + line + "; sleep 600'")
	s.must(cmd.Start())
	for began := time.Now(); !ready(); time.Sleep(200 * time.Microsecond) {
		if time.Since(began) > 2*time.Minute {
			s.Errorf("it hangs: %s\n%s", line, s.sh("control status --json; control queue landings"))
			break
		}
	}
	time.Sleep(delay)
	s.must(cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait() // It has been killed.
	s.await("the namespace has gone", func() bool {
		return !slices.ContainsFunc(processesOf(s.work), func(p process) bool { return !slices.Contains(p.argv, "editor.tag=1") })
	})
}

// runEditor runs git status again and again, which takes index.lock whenever it can. It is outside the
// namespace, since a lock that it left would be nobody's to remove but the user's.
func runEditor(s *sandbox) (stop func()) {
	stopped := make(chan struct{})
	var editor sync.WaitGroup
	editor.Go(func() {
		for {
			status := exec.Command("git", "-c", "editor.tag=1", "status", "--porcelain")
			status.Dir, status.Env = s.path("project"), s.env
			_ = status.Run() // An editor would only show less for a moment.
			select {
			case <-stopped:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		editor.Wait()
	})
}

func checkLandedOnce(s *sandbox, ids []string, style string) {
	commits := strings.Fields(s.sh("git rev-list --first-parent start..main"))
	for _, t := range s.runs() {
		additions := s.sh("git log --first-parent --format=%H main -- work/" + t.ID)
		if !t.IsLanded() || !slices.Contains(commits, t.Landed.Commit) || len(strings.Fields(additions)) != 1 {
			s.Errorf("%s is %s, and these commits change its files: %s", t.ID, t.Run.Standing, additions)
		}
	}
	if style == "squash" && len(commits) != len(ids) {
		s.Errorf("main has %d commits for %d tasks", len(commits), len(ids))
	}
	if lines := s.sh("sort CHANGES | xargs"); lines != "log1 log2 log3" {
		s.Errorf("CHANGES has %s", lines)
	}
	if dirt := s.sh("git fsck --no-dangling --no-progress && git status --porcelain && tail -n 1 README"); dirt != "M README\nmine" {
		s.Errorf("the checkout should have only the user's edit, and has: %s", dirt)
	}
	if locks := s.sh("find .git -name '*.lock' ! -name 'fleetkit-*' ! -path '*/fleet/*'"); locks != "" {
		s.Errorf("locks are left: %s", locks)
	}
}
