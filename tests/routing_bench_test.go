package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkModelIndex times model-index model beside an empty Go program.
func BenchmarkModelIndex(b *testing.B) {
	h := newRoutedHome(b)
	h.write("empty.go", "package main\n\nfunc main() {}\n")
	if out, err := exec.Command("go", "build", "-o", h.path("empty"), h.path("empty.go")).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	h.compare([]string{filepath.Join(bin, "model-index"), "model", "mine", "role:r1"}, []string{h.path("empty")})
}

// BenchmarkDispatch times dispatch-resolve over 20 if rules beside jq -c . on its output.
func BenchmarkDispatch(b *testing.B) {
	jq, err := exec.LookPath("jq")
	if err != nil {
		b.Skip("jq is not installed")
	}
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			h := newRoutedHome(b)
			// Written by jq, since a child's peak memory is never reported as less than its parent's.
			h.run("tasks.jsonl", jq, "-nc", fmt.Sprintf(`range(%d) | {id: "t\(.)", area: "a\(. %% 21)",
				brief: "Fix the flaky test about topic\(. %% 21) and explain why it failed", done_when: [{run: "go test ./..."}]}`, n))
			h.compare([]string{filepath.Join(bin, "dispatch-resolve"), "tasks.jsonl"}, []string{jq, "-c", ".", "ours.out"})
		})
	}
}

// routedHome has 20 if rules, half of them regular expressions, and a role for each.
type routedHome struct {
	b   *testing.B
	dir string
}

func newRoutedHome(b *testing.B) routedHome {
	h := routedHome{b, b.TempDir()}
	var roles, rules []string
	for i := range 20 {
		predicate := fmt.Sprintf(`.area == "a%d"`, i)
		if i%2 == 0 {
			predicate = fmt.Sprintf(`.brief | test("topic%d\\b")`, i)
		}
		roles = append(roles, fmt.Sprintf(`"r%d": {"mine": {"model": "m%[1]d"}}`, i))
		rules = append(rules, fmt.Sprintf(`{"if": %q, "use": {"harness": "mine", "role": "r%d"}}`, predicate, i))
	}
	h.write("config/fleet.json", `{"harnesses": {"mine": {"headless": ["/bin/sh"]}}}`)
	h.write("config/model-index.json", `{"version": 1, "roles": {`+strings.Join(roles, ",")+`}}`)
	h.write("config/crew-dispatch.json", `{"default": {"harness": "mine"}, "rules": [`+strings.Join(rules, ",")+`]}`)
	return h
}

func (h routedHome) path(name string) string { return filepath.Join(h.dir, name) }

func (h routedHome) write(name, text string) {
	_ = os.MkdirAll(filepath.Dir(h.path(name)), 0o700) // WriteFile will tell
	if err := os.WriteFile(h.path(name), []byte(text), 0o600); err != nil {
		h.b.Fatal(err)
	}
}

// compare runs two commands in turn, and reports the ratio of their median times.
func (h routedHome) compare(ours, baseline []string) {
	var times, baseTimes []time.Duration
	var peak int64
	for h.b.Loop() {
		took, rss := h.run("ours.out", ours...)
		base, _ := h.run("baseline.out", baseline...)
		times, baseTimes, peak = append(times, took), append(baseTimes, base), max(peak, rss)
	}
	slices.Sort(times)
	slices.Sort(baseTimes)
	middle := len(times) / 2
	h.b.ReportMetric(float64(times[middle]), "ns/op")
	h.b.ReportMetric(float64(times[middle])/float64(baseTimes[middle]), "x-baseline")
	h.b.ReportMetric(float64(peak), "maxrss")
}

func (h routedHome) run(output string, argv ...string) (took time.Duration, maxRSS int64) {
	out, err := os.Create(h.path(output))
	if err != nil {
		h.b.Fatal(err)
	}
	defer out.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = h.dir, []string{"FLEET_HOME=" + h.dir, "HOME=" + h.dir}, out, os.Stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		h.b.Fatal(err)
	}
	return time.Since(began), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}
