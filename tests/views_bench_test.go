package tests

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/creack/pty"

	"fleetkit/lib/home"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// largeHome is a home of 1,000 runs in one plan: copies of one that was really worked and audited, an hour ago.
type largeHome struct {
	*sandbox
	records []string
}

func newLargeHome(b *testing.B) *largeHome {
	c := &largeHome{sandbox: newSandbox(b)}
	c.agent(`exec "$ROOT/tests/testdata/scripted-agent"`)
	c.sh(`echo '{"id": "run-XXXX", "brief": "Fix the flaky login test, and explain why it failed", "use": {"harness": "scripted"},
			"done_when": [{"run": "true"}, "It is fixed"], "plan": {"goal": "Stability", "sprint": "Sprint YY", "task": "Task XXXX"}}' |
		spawn | control wait | audit-run`)
	_, err := c.store().Update("run-XXXX", func(t *task.Task) error {
		t.Run.Since = t.Run.Since.Add(-time.Hour)
		return nil
	})
	c.must(err)
	state := c.path("home/state")
	record, err := os.ReadFile(state + "/runs/run-XXXX/record.json")
	c.must(err)
	lines, err := os.ReadFile(state + "/ledger.jsonl")
	c.must(err)
	c.must(os.RemoveAll(state + "/runs"))
	var ledger strings.Builder
	for i := range 1000 {
		number := strings.NewReplacer("XXXX", fmt.Sprintf("%04d", i), "YY", strconv.Itoa(i/25))
		path := number.Replace("home/state/runs/run-XXXX/record.json")
		c.write(path, number.Replace(string(record)))
		c.records = append(c.records, path)
		ledger.WriteString(number.Replace(string(lines)))
	}
	c.must(os.WriteFile(state+"/ledger.jsonl", []byte(ledger.String()), 0o600))
	return c
}

func (c *largeHome) store() runs.Store {
	h, err := home.Find(c.path("home"))
	c.must(err)
	return runs.Store{Home: h}
}

func (c *largeHome) control(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, "control"), args...)
	cmd.Dir, cmd.Env = c.work, c.env
	return cmd
}

// start runs a command on a terminal until the benchmark ends.
func (c *largeHome) start(cmd *exec.Cmd) *bufio.Reader {
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 160, Rows: 50})
	c.must(err)
	c.Cleanup(func() { _ = cmd.Process.Signal(syscall.SIGTERM); _ = cmd.Wait(); screen.Close() })
	return bufio.NewReader(screen)
}

// BenchmarkStatus times control status on 1,000 runs beside jq -c . over their records.
func BenchmarkStatus(b *testing.B) {
	c := newLargeHome(b)
	c.needs("jq")
	baseline := func(int) time.Duration {
		took, _ := c.exec("baseline.out", append([]string{c.path(".system/jq"), "-c", "."}, c.records...)...)
		return took
	}
	b.Run("json", func(b *testing.B) {
		compare(b, 15, func(int) time.Duration {
			took, _ := c.exec("ours.out", filepath.Join(bin, "control"), "status")
			return took
		}, baseline)
	})
	b.Run("table", func(b *testing.B) {
		compare(b, 15, func(int) time.Duration {
			began := time.Now()
			_, _ = io.Copy(io.Discard, c.start(c.control("status"))) // reading a terminal ends in EIO, not EOF
			return time.Since(began)
		}, baseline)
	})
}

// BenchmarkViews has control watch and the dashboard in Chromium on 1,000 runs. It reports the
// share of a core that each uses in an idle minute, the browser's beside that of the same browser
// on a blank page, and the longest that a change of state takes to be seen.
func BenchmarkViews(b *testing.B) {
	if _, err := os.Stat("/proc/self/stat"); err != nil || findChromium() == "" {
		b.Skip("it needs /proc and chromium")
	}
	c := newLargeHome(b)
	watch, dashboard := c.control("watch"), c.control("dashboard")
	screen, shown := c.start(watch), make(chan string, 1<<10)
	go func() {
		for {
			line, err := screen.ReadString('K') // which ends each line that is drawn
			if err != nil {
				return
			}
			shown <- line
		}
	}()
	url, err := c.start(dashboard).ReadString('\r')
	c.must(err)
	tab, stop, err := startChromium(c.work)
	defer stop()
	c.must(err)
	browser := chromedp.FromContext(tab).Browser.Process().Pid
	for b.Loop() {
		time.Sleep(10 * time.Second) // the browser is still starting
		blank := busy(30*time.Second, browser)
		began := time.Now()
		c.must(chromedp.Do(tab, chromedp.Navigate(strings.TrimSpace(url))))
		b.ReportMetric(time.Since(began).Seconds(), "s-page-load")
		time.Sleep(10 * time.Second)
		idle := busy(time.Minute, watch.Process.Pid, dashboard.Process.Pid, browser)
		b.ReportMetric(idle[0], "%core-watch")
		b.ReportMetric(idle[1], "%core-dashboard")
		b.ReportMetric(idle[2], "%core-browser")
		b.ReportMetric(blank[0], "%core-blank-browser")

		var onPage, onScreen time.Duration
		for i := range 10 {
			began := time.Now()
			_, err := c.store().Record(fmt.Sprintf("run-%04d", i), nil, lifecycle.Post{}, lifecycle.Stop{})
			c.must(err)
			want := fmt.Sprint(i+1, " stopped")
			for !strings.Contains(<-shown, want) {
			}
			onScreen = max(onScreen, time.Since(began))
			c.must(until(tab, fmt.Sprintf(`text("#hero li").includes(%q)`, want)))
			onPage = max(onPage, time.Since(began))
		}
		b.ReportMetric(onScreen.Seconds(), "s-change-watch")
		b.ReportMetric(onPage.Seconds(), "s-change-page")
	}
}

// busy returns the percent of a core that each process, with its descendants, uses over a span.
func busy(span time.Duration, pids ...int) []float64 {
	percents := make([]float64, len(pids))
	for i, pid := range pids {
		percents[i] = -ticks(pid)
	}
	time.Sleep(span)
	for i, pid := range pids {
		percents[i] = (percents[i] + ticks(pid)) / span.Seconds() // a tick is a hundredth of a second
	}
	return percents
}

func ticks(pid int) (sum float64) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		switch id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path))); {
		case len(fields) < 15: // it has ended
		case id == pid:
			for _, field := range fields[11:15] { // its own time, and that of its children that have ended
				n, _ := strconv.ParseFloat(field, 64)
				sum += n
			}
		case fields[1] == strconv.Itoa(pid):
			sum += ticks(id)
		}
	}
	return sum
}
