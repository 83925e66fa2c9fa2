package tests

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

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

// BenchmarkPipeline times the five stages on one short task, checks only, beside that pi run alone.
func BenchmarkPipeline(b *testing.B) {
	s := newSandbox(b)
	server, err := model.Start("run echo $$ >greeting\nsay Done.", io.Discard)
	s.must(err)
	defer server.Close()
	s.install("pi", server)
	pi, _ := rig.Get("pi")
	compare(b, 31, func(round int) time.Duration {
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
