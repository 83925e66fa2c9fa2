package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkModelIndex times model-index model beside an empty Go program.
func BenchmarkModelIndex(b *testing.B) {
	s := newRouted(b)
	s.write("empty.go", "package main\n\nfunc main() {}\n")
	s.sh("cd .. && CGO_ENABLED=0 go build empty.go")
	s.comparePrograms(b, 201, []string{filepath.Join(bin, "model-index"), "model", "scripted", "role:r1"}, []string{s.path("empty")})
}

// BenchmarkStartUp times each binary beside an empty Go program, on the least work that it can be
// given. A library that does much when it is loaded shows here, in every binary that imports it.
func BenchmarkStartUp(b *testing.B) {
	s := newRouted(b)
	s.write("empty.go", "package main\n\nfunc main() {}\n")
	s.sh("cd .. && CGO_ENABLED=0 go build empty.go")
	for _, argv := range [][]string{
		{"dispatch-resolve", "/dev/null"}, {"spawn", "/dev/null"}, {"audit-run"}, {"control", "status"}, {"model-index", "--version"}, {"config-push", "--version"},
	} {
		b.Run(argv[0], func(b *testing.B) {
			ours := append([]string{filepath.Join(bin, argv[0])}, argv[1:]...)
			s.comparePrograms(b, 201, ours, []string{s.path("empty")})
		})
	}
}

// BenchmarkDispatch times dispatch-resolve over 20 if rules beside jq -c . on its output.
func BenchmarkDispatch(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newRouted(b)
			s.needs("jq")
			jq := s.path(".system/jq")
			// Written by jq, since a child's peak memory is never reported as less than its parent's.
			s.exec("tasks.jsonl", jq, "-nc", fmt.Sprintf(`range(%d) | {id: "t\(.)", area: "a\(. %% 21)",
				brief: "Fix the flaky test about topic\(. %% 21) and explain why it failed", done_when: [{run: "go test ./..."}]}`, n))
			s.comparePrograms(b, 5, []string{filepath.Join(bin, "dispatch-resolve"), "tasks.jsonl"}, []string{jq, "-c", ".", "ours.out"})
		})
	}
}

// newRouted returns a sandbox with 20 if rules, half of them regular expressions, and a role for each.
func newRouted(b *testing.B) *sandbox {
	s := newSandbox(b)
	s.agent("true")
	var roles, rules []string
	for i := range 20 {
		predicate := fmt.Sprintf(`.area == "a%d"`, i)
		if i%2 == 0 {
			predicate = fmt.Sprintf(`.brief | test("topic%d\\b")`, i)
		}
		roles = append(roles, fmt.Sprintf(`"r%d": {"scripted": {"model": "m%[1]d"}}`, i))
		rules = append(rules, fmt.Sprintf(`{"if": %q, "use": {"harness": "scripted", "role": "r%d"}}`, predicate, i))
	}
	s.write("home/config/model-index.json", `{"version": 1, "roles": {`+strings.Join(roles, ",")+`}}`)
	s.write("home/config/crew-dispatch.json", `{"default": {"harness": "scripted"}, "rules": [`+strings.Join(rules, ",")+`]}`)
	return s
}

// comparePrograms is compare for two programs that are run without a shell. It also reports our peak memory.
func (s *sandbox) comparePrograms(b *testing.B, rounds int, ours, baseline []string) {
	var peak int64
	compare(b, rounds, func(int) time.Duration {
		took, rss := s.exec("ours.out", ours...)
		peak = max(peak, rss)
		return took
	}, func(int) time.Duration {
		took, _ := s.exec("baseline.out", baseline...)
		return took
	})
	b.ReportMetric(float64(peak), "maxrss")
}

// exec runs a program in $WORK, with a file there as its stdout.
func (s *sandbox) exec(output string, argv ...string) (took time.Duration, maxRSS int64) {
	out, err := os.Create(s.path(output))
	s.must(err)
	defer out.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.work, s.env
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	began := time.Now()
	s.must(cmd.Run())
	return time.Since(began), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}
