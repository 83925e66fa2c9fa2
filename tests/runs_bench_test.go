package tests

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleetkit/lib/confine"
	"fleetkit/tests/model"
	"fleetkit/tests/rig"
)

// BenchmarkQueue queues trivial tasks, then drains them. x-1000 is the time per task over
// that at 1,000 tasks, and supervisors is the most that were seen at once, with 4 jobs.
func BenchmarkQueue(b *testing.B) {
	var first time.Duration
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newSandbox(b)
			s.agent("echo work >work")
			s.sh(fmt.Sprintf(`control queue pause; seq %d | sed 's/.*/{"id": "t&", "brief": "x"}/' >../tasks.jsonl`, n))
			queueing := s.time("spawn ../tasks.jsonl >/dev/null")

			drained, most := make(chan struct{}), make(chan int)
			go func() {
				for seen := 0; ; seen = max(seen, len(supervisorsOf(s.work))) {
					select {
					case <-drained:
						most <- seen
						return
					case <-time.After(time.Second / 2):
					}
				}
			}()
			draining := s.time("control queue resume && control wait --all >/dev/null")
			close(drained)
			each := (queueing + draining) / time.Duration(n)
			if first == 0 {
				first = each
			}
			b.ReportMetric(float64(each), "ns/op")
			b.ReportMetric(queueing.Seconds()*1000/float64(n), "queue-ms/task")
			b.ReportMetric(float64(each)/float64(first), "x-1000")
			b.ReportMetric(float64(<-most), "supervisors")
		})
	}
}

// BenchmarkSpawn times a confined spawn, beside git worktree add and tmux new-window, in a repository
// of 1,000 files. "return" ends when spawn does, and "agent" when the agent is running. "10000-runs"
// is "agent" in a home that has so many finished runs, each with its branch and its pin.
func BenchmarkSpawn(b *testing.B) {
	if err := confine.Available(); err != nil {
		b.Skip(err)
	}
	for _, name := range []string{"headless/return", "headless/agent", "headless/10000-runs", "tmux/return", "tmux/agent"} {
		mode, until, _ := strings.Cut(name, "/")
		b.Run(name, func(b *testing.B) {
			s := newSandbox(b)
			s.needs("tmux")
			sockets, err := os.MkdirTemp("", "tmux") // a socket's path must be short
			s.must(err)
			defer os.RemoveAll(sockets)
			s.env = append(s.env, "SOCKET="+filepath.Join(sockets, "s"))
			s.write("bin/agent", "#!/bin/sh\n[ $FLEET_TASK != old-XXXX ] || exit 0\necho >\"$WORK/started\"; exec sleep 600\n")
			s.write("home/config/fleet.json", fmt.Sprintf(`{"confine": true, "writable": [%q],
				"harnesses": {"scripted": {"headless": ["agent"], "interactive": ["agent", "{prompt_file}"]}}}`, s.path("started")))
			s.sh(`for i in $(seq 1000); do seq $i >file$i; done; git add -A; git commit -qm files; mkfifo ../started
				tmux -S "$SOCKET" -f /dev/null new-session -d -s fleet 'sleep 6000'`)
			if until == "10000-runs" {
				addFinishedRuns(s, 10000)
			}
			flags := map[string]string{"tmux": `--tmux --tmux-socket "$SOCKET"`}[mode]
			compare(b, 15, func(round int) time.Duration {
				began := time.Now()
				took := s.time(fmt.Sprintf(`echo '{"id": "t%d", "brief": "x"}' | spawn %s`, round, flags))
				_, err := os.ReadFile(s.path("started"))
				s.must(err)
				if until != "return" {
					took = time.Since(began)
				}
				s.sh(fmt.Sprint("control stop t", round))
				return took
			}, func(round int) time.Duration {
				return s.time(fmt.Sprintf(`git worktree add -q -b b%d ../b%[1]d && tmux -S "$SOCKET" new-window -d -c "$WORK/b%[1]d" 'sleep 600'`, round))
			})
		})
	}
}

// addFinishedRuns makes one run, and copies its record, its refs and its ledger lines.
func addFinishedRuns(s *sandbox, count int) {
	s.sh(`echo '{"id": "old-XXXX", "brief": "x"}' | spawn | control wait`)
	record, lines := s.read("home/state/runs/old-XXXX/record.json"), s.read("home/state/ledger.jsonl")
	refs := s.sh(`git for-each-ref --format='create %(refname) %(objectname)' | grep XXXX`) + "\n"
	var allLines, allRefs strings.Builder
	for i := range count {
		number := strings.NewReplacer("XXXX", strconv.Itoa(i)).Replace
		s.write(number("home/state/runs/old-XXXX/record.json"), number(record))
		s.must(os.Mkdir(s.path(number("home/state/worktrees/old-XXXX")), 0o700))
		allLines.WriteString(number(lines))
		allRefs.WriteString(number(refs))
	}
	s.write("home/state/ledger.jsonl", allLines.String())
	s.write("refs", allRefs.String())
	s.sh("git update-ref --stdin <../refs")
	syscall.Sync()
}

// BenchmarkPipeline times the five stages on one short task, checks only, beside that pi run alone.
func BenchmarkPipeline(b *testing.B) {
	s := newSandbox(b)
	server, err := model.Start("run echo $$ >greeting\nsay Done.", io.Discard)
	s.must(err)
	defer server.Close()
	s.install("pi", server)
	pi, _ := rig.Get("pi")
	compare(b, 11, func(round int) time.Duration {
		return s.time(fmt.Sprintf(`echo '{"brief": "Greet %d", "use": {"harness": "pi", "model": %q}, "done_when": [{"run": "test -s greeting"}]}' |
			dispatch-resolve | spawn | control wait | audit-run --checks-only | control land`, round, pi.Big))
	}, func(int) time.Duration {
		return s.time(`mkdir -p ../alone && cd ../alone && echo Greet | pi -p --mode json --model ` + pi.Big)
	})
}

// BenchmarkSupervisor reports a supervisor's peak memory after 100 MB and after 1 GB of its
// agent's output, and how often its threads then wake in ten idle seconds.
func BenchmarkSupervisor(b *testing.B) {
	s := newSandbox(b)
	s.sh("mkfifo ../reached ../go")
	s.agent(`line=$(printf '%01000d' 0)
		say() { seq "$1" | sed "s/\$/ $line/"; echo $PPID >"$WORK/reached"; cat "$WORK/go"; }
		say 100000; say 900000`)
	s.sh(`echo '{"id": "loud", "brief": "x"}' | spawn`)
	total := func(glob, field string) (sum float64) {
		files, _ := filepath.Glob(glob)
		for _, file := range files {
			status, _ := os.ReadFile(file)
			_, rest, _ := strings.Cut(string(status), "\n"+field+":")
			n, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
			s.must(err)
			sum += n
		}
		return sum
	}
	dir := "/proc/" + s.sh("cat ../reached")
	b.ReportMetric(total(dir+"/status", "VmHWM")/1024, "MiB-at-100MB")
	s.sh("echo >../go; cat ../reached")
	b.ReportMetric(total(dir+"/status", "VmHWM")/1024, "MiB-at-1GB")
	time.Sleep(5 * time.Second) // for the last of the output, and the runtime's tidying after it
	before := total(dir+"/task/*/status", "voluntary_ctxt_switches")
	time.Sleep(10 * time.Second)
	b.ReportMetric(total(dir+"/task/*/status", "voluntary_ctxt_switches")-before, "idle-wakeups")
	s.sh("echo >../go; control wait loud")
}
