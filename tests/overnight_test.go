package tests

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/task"
	"fleetkit/tests/model"
)

const (
	overnightTasks = 20
	overnightJobs  = 3

	// Each job may have a supervisor for its worker and one for an audit. A supervisor that
	// has given up its slot starts the next before it exits, so a few more may be seen.
	overnightSupervisors = 2*overnightJobs + 3
)

// The tasks are numbered in the order in which they start. At the reboot, those up to lastEarly have
// landed, the next are in their checks or wait for a turn, three are at work and the rest are queued.
const (
	lastEarly        = 4
	killedBeforeWork = 13
	killedInTool     = 14
	killedAfterWork  = 15
)

// reworked are the tasks whose first attempt fails its check: one before the reboot and one after.
var reworked = []int{2, 18}

// overnightCheck logs its start and its end. From the early landings to the reboot it hangs, so that
// checks pile up unless the fleet bounds them.
const overnightCheck = `echo start >>"$WORK/checks"
while [ -e "$WORK/early-landed" ] && [ ! -e "$WORK/rebooted" ]; do sleep 0.2; done
grep "the work of $1" "$1.txt" && echo 'the check has passed'
status=$?
echo end >>"$WORK/checks"
exit $status
`

// TestOvernight runs the README's overnight lines on the real pi, through a reboot.
func TestOvernight(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it finds its processes through /proc")
	}
	t.Parallel()
	s := newSandbox(t)
	server, err := model.Start(strings.ReplaceAll(overnightModel(), "$WORK", s.work), io.Discard)
	s.must(err)
	defer server.Close()
	s.install("pi", server)
	setUpOvernightProject(s)
	pushed := s.sh("git ls-remote origin")
	stopWatching := watchPeaks(t.Context(), s.work)

	s.sh("set -e\n" + overnightLines(t))
	awaitLandings(s, lastEarly)
	s.write("early-landed", "")
	s.await("three workers and a check are under way", func() bool {
		checking, _ := checksAtOnce(s)
		work := s.read("worked")
		return checking > 0 && wasAsked(server, killedBeforeWork, 0) &&
			strings.Contains(work, overnightID(killedInTool)) && wasAsked(server, killedAfterWork, 1)
	})

	cutPower(s.work)
	_, checksBefore := checksAtOnce(s)
	s.write("checks", "")
	s.write("rebooted", "")
	s.sh("control resume")
	awaitLandings(s, overnightTasks)
	s.await("no process is left", func() bool { return len(processesOf(s.work)) == 0 })

	checkOvernightWork(s)
	if now := s.sh("git ls-remote origin"); now != pushed {
		t.Errorf("the remote has changed from\n%s\nto\n%s", pushed, now)
	}
	if changed := s.sh("git status --porcelain"); changed != "M README" || s.read("project/README") != "An uncommitted edit.\n" {
		t.Errorf("the checkout should hold the uncommitted edit and nothing else, but has:\n%s", changed)
	}
	if ran := s.read("hooks-ran"); ran != "" {
		t.Errorf("the repository's hooks ran:\n%s", ran)
	}

	peak := stopWatching()
	_, checksAfter := checksAtOnce(s)
	if peak.workers != overnightJobs {
		t.Errorf("at most %d workers ran at once, with %d jobs", peak.workers, overnightJobs)
	}
	if peak.auditors < 1 || peak.auditors > overnightJobs {
		t.Errorf("at most %d auditors ran at once, with %d jobs", peak.auditors, overnightJobs)
	}
	if checks := max(checksBefore, checksAfter); checks > overnightJobs {
		t.Errorf("%d checks ran at once, with %d jobs", checks, overnightJobs)
	}
	if peak.supervisors < overnightJobs || peak.supervisors > overnightSupervisors {
		t.Errorf("at most %d supervisors ran at once, with %d jobs", peak.supervisors, overnightJobs)
	}
	t.Logf("the most at once: %+v, checks:%d", peak, max(checksBefore, checksAfter))
}

func overnightID(n int) string { return fmt.Sprintf("task-%02d", n) }

func overnightBrief(n int) string { return "Write the file " + overnightID(n) + ".txt" }

// overnightLines returns the first block under the README's heading Overnight.
func overnightLines(t *testing.T) string {
	_, section, _ := strings.Cut(contents(t, "../README.md"), "## Overnight")
	block := fenced.FindStringSubmatch(section)
	if block == nil {
		t.Fatal("the README has no block under the heading Overnight")
	}
	return block[2]
}

// setUpOvernightProject commits the tasks, and gives the repository a remote, hooks that refuse
// everything and an uncommitted edit.
func setUpOvernightProject(s *sandbox) {
	s.write("home/config/fleet.json", fmt.Sprintf(`{"jobs": %d}`, overnightJobs))
	s.write("project/check", overnightCheck)
	for n := 1; n <= overnightTasks; n++ {
		id := overnightID(n)
		s.write("project/tasks/"+id+".md", fmt.Sprintf("%s\n\n## Done when\n- `sh check %s` passes\n", overnightBrief(n), id))
	}
	s.sh(`git add -A && git commit -qm 'Add the tasks' &&
		git init -q --bare ../origin.git && git remote add origin ../origin.git && git push -qu origin main`)
	for _, hook := range []string{"pre-commit", "pre-merge-commit", "pre-push"} {
		s.write("project/.git/hooks/"+hook, "#!/bin/sh\necho \"$0\" >>\"$WORK/hooks-ran\"\nexit 1\n")
	}
	s.write("project/README", "An uncommitted edit.\n")
}

// overnightModel returns the model's script. A worker appends to its file and to the log
// $WORK/worked, so work that is done twice shows in both.
func overnightModel() string {
	script := []string{
		"on * You are the auditor",
		`say {"verdict": "approved", "items": [{"item": 1, "met": true, "quote": "the check has passed"}], "fixes": []}`,
	}
	for n := 1; n <= overnightTasks; n++ {
		id := overnightID(n)
		work := fmt.Sprintf("run echo 'the work of %s' >>%[1]s.txt; echo %[1]s >>$WORK/worked", id)
		const answer = "say Outcome: done"
		script = append(script, "on * "+overnightBrief(n))
		if n > lastEarly {
			script = append(script, "after $WORK/early-landed")
		}
		switch {
		case slices.Contains(reworked, n):
			script = append(script, "run echo 'a draft' >"+id+".draft", answer, work, answer)
		case n == killedBeforeWork:
			script = append(script, "after $WORK/rebooted", work, answer)
		case n == killedInTool:
			script = append(script, work+"; test -e $WORK/rebooted || sleep 600", answer)
		case n == killedAfterWork:
			script = append(script, work, "after $WORK/rebooted", answer)
		default:
			script = append(script, work, answer)
		}
	}
	return strings.Join(script, "\n")
}

// wasAsked reports whether task n's worker has made a request that holds that many tool results.
func wasAsked(server *model.Server, n, toolResults int) bool {
	return slices.ContainsFunc(server.Requests(), func(r model.Request) bool {
		results := 0
		for _, message := range r.History {
			if message.Role == "tool" {
				results++
			}
		}
		return r.Mentions(overnightBrief(n)) && results == toolResults
	})
}

// awaitLandings waits until the checkout has the files of that many tasks. It runs no command of
// the fleet, since one might set going what the fleet should have by itself.
func awaitLandings(s *sandbox, want int) {
	for n := 1; n <= want; n++ {
		lastProcessSeen := time.Now()
		s.await(fmt.Sprint(n, " tasks have landed"), func() bool {
			if landed, _ := filepath.Glob(s.path("project/task-*.txt")); len(landed) >= n {
				return true
			}
			time.Sleep(200 * time.Millisecond)
			if len(processesOf(s.work)) > 0 {
				lastProcessSeen = time.Now()
			}
			if time.Since(lastProcessSeen) > 10*time.Second {
				s.Fatalf("%d tasks have landed, and no process is left:\n%s", n-1, s.sh("control status --all"))
			}
			return false
		})
	}
}

// checkOvernightWork asserts that every task was done once, approved and landed once.
func checkOvernightWork(s *sandbox) {
	all := s.runs()
	if len(all) != overnightTasks {
		s.Fatalf("%d records for %d tasks", len(all), overnightTasks)
	}
	slices.SortFunc(all, func(a, b *task.Task) int { return strings.Compare(a.ID, b.ID) })
	for i, t := range all {
		if t.Verdict() != task.Approved || !t.IsLanded() {
			s.Fatalf("%s is not approved and landed: %s", t.ID, s.sh("control status "+t.ID))
		}
		if times := strings.Count(s.read("worked"), t.ID); times != 1 {
			s.Errorf("the work of %s was done %d times", t.ID, times)
		}
		if text := s.sh("git show main:" + t.ID + ".txt"); text != "the work of "+t.ID {
			s.Errorf("%s landed as %q", t.ID, text)
		}
		wasReworked := slices.ContainsFunc(t.Run.Attempts, func(a task.Attempt) bool { return a.Purpose == task.Rework })
		if want := slices.Contains(reworked, i+1); wasReworked != want {
			s.Errorf("%s: reworked is %v, want %v", t.ID, wasReworked, want)
		}
	}
	const ownCommits = 2
	if steps := s.sh("git rev-list --count --first-parent main"); steps != fmt.Sprint(ownCommits+overnightTasks) {
		s.Errorf("main's first-parent line has %s commits, for %d of the user's and %d landings", steps, ownCommits, overnightTasks)
	}
}

// checksAtOnce reads the log of overnightCheck for how many are running, and the most that have been.
func checksAtOnce(s *sandbox) (now, most int) {
	for event := range strings.FieldsSeq(s.read("checks")) {
		if event == "start" {
			now++
		} else {
			now--
		}
		most = max(most, now)
	}
	return now, most
}
