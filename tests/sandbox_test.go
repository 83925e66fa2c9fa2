package tests

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/tests/model"
	"fleetkit/tests/rig"
)

// tools are the only programs of this machine that a test can find, so that our binaries
// never meet an agent CLI that happens to be installed here.
var tools = strings.Fields(`
	sh bash env git go gofmt awk basename cat chmod cmp cp cut date dd diff dirname echo false find grep head id kill
	ln ls mkdir mkfifo mktemp mv od printf ps pwd readlink rm rmdir sed seq sleep sort stat stty tail tee test touch
	tr true uname uniq wc xargs`)

var goCache = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out)), err
})

// prepareSandbox lays out a test's directory, and returns its environment, built from nothing.
func prepareSandbox(work string) ([]string, error) {
	root, err := filepath.Abs("..")
	if err != nil {
		return nil, err
	}
	own, system := filepath.Join(work, "bin"), filepath.Join(work, ".system")
	for _, dir := range []string{own, system, filepath.Join(work, "user"), filepath.Join(work, "home", "config")} {
		err = errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	for _, tool := range tools {
		if path, missing := exec.LookPath(tool); missing == nil {
			err = errors.Join(err, os.Symlink(path, filepath.Join(system, tool)))
		}
	}
	agents, _ := filepath.Glob(filepath.Join(own, "*"))
	for _, agent := range agents {
		err = errors.Join(err, os.Chmod(agent, 0o755))
	}
	cache, cacheErr := goCache()
	env := []string{
		"WORK=" + work, "ROOT=" + root, "BIN=" + bin, "PATH=" + strings.Join([]string{own, bin, system}, ":"),
		"HOME=" + filepath.Join(work, "user"), "FLEET_HOME=" + filepath.Join(work, "home"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(work),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"GOCACHE=" + cache, "GOFLAGS=-buildvcs=false -trimpath", "GOPROXY=off", "GOTOOLCHAIN=local",
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(work, "race"),
	}
	return append(env, coverEnv()...), errors.Join(err, cacheErr)
}

// coverEnv tells binaries that were built for coverage where to write their counters.
func coverEnv() []string {
	if *coverDir == "" {
		return nil
	}
	return []string{"GOCOVERDIR=" + *coverDir}
}

// cleanUpSandbox ends what a test left running, and reports a data race in any of its processes.
func cleanUpSandbox(work string) error {
	if *coverDir != "" {
		terminateAll(work) // a process that is killed writes no counters
	}
	killAll(work)
	races, _ := filepath.Glob(filepath.Join(work, "race.*"))
	if len(races) == 0 {
		return nil
	}
	report, _ := os.ReadFile(races[0])
	return errors.New(string(report))
}

// sandbox is a script's environment, for a test or a benchmark that is written in Go.
// Commands run in the repository $WORK/project.
type sandbox struct {
	testing.TB
	work string
	env  []string
}

func newSandbox(tb testing.TB) *sandbox {
	s := &sandbox{TB: tb, work: tb.TempDir()}
	var err error
	s.env, err = prepareSandbox(s.work)
	s.must(err)
	tb.Cleanup(func() { s.must(cleanUpSandbox(s.work)) })
	s.write("project/README", "A project.\n")
	s.sh("git init -q -b main && git add -A && git commit -qm start")
	return s
}

func (s *sandbox) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sandbox) path(name string) string { return filepath.Join(s.work, name) }

// write makes a file under $WORK, executable so that bin/NAME is a command.
func (s *sandbox) write(name, text string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o755))
}

// read returns the text of a file under $WORK, or nothing if there is no such file.
func (s *sandbox) read(name string) string {
	text, err := os.ReadFile(s.path(name))
	if !errors.Is(err, os.ErrNotExist) {
		s.must(err)
	}
	return string(text)
}

// exists reports whether any path under $WORK matches a pattern.
func (s *sandbox) exists(pattern string) bool {
	paths, err := filepath.Glob(s.path(pattern))
	s.must(err)
	return len(paths) > 0
}

// needs puts more of this machine's programs on the PATH, or skips.
func (s *sandbox) needs(programs ...string) {
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			s.Skipf("%s is not installed", name)
		}
		s.must(os.Symlink(path, filepath.Join(s.work, ".system", name)))
	}
}

// install puts a pinned agent CLI on the PATH, set up to use the scripted model, or skips.
func (s *sandbox) install(name string, server *model.Server) {
	root, err := filepath.Abs("..")
	s.must(err)
	cli, err := rig.Get(name)
	s.must(err)
	if err := cli.Available(root); err != nil {
		s.Skip(err)
	}
	env, err := cli.Install(root, s.path("user"), s.path("bin"), server.URL)
	s.must(err)
	s.env = append(s.env, env...)
}

// agent makes a line of sh the home's one harness, with more members of fleet.json if any are given.
func (s *sandbox) agent(script string, settings ...string) {
	s.write("bin/agent", "#!/bin/sh\n"+script+"\n")
	harness := `"harnesses": {"scripted": {"headless": ["agent", ["{model}"]]}}`
	s.write("home/config/fleet.json", "{"+strings.Join(append(settings, harness), ", ")+"}")
}

func (s *sandbox) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = s.path("project"), s.env
	return cmd
}

// sh runs a line of sh that must succeed, and returns its stdout.
func (s *sandbox) sh(script string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := s.command(script)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// time runs a line of sh that must succeed, and says how long it took.
func (s *sandbox) time(script string) time.Duration {
	began := time.Now()
	s.sh(script)
	return time.Since(began)
}

// await waits for a condition.
func (s *sandbox) await(what string, holds func() bool) {
	s.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 5*time.Minute {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

// runs returns every record, each of which must be readable.
func (s *sandbox) runs() (all []*task.Task) {
	h, err := home.Find(s.path("home"))
	s.must(err)
	for t, err := range (runs.Store{Home: h}).All() {
		s.must(err)
		all = append(all, t)
	}
	return all
}

// compare times ours and its baseline in turn, and reports the ratio of their medians.
func compare(b *testing.B, rounds int, ours, baseline func(round int) time.Duration) {
	var times, baseTimes []time.Duration
	for round := range rounds {
		times = append(times, ours(round))
		baseTimes = append(baseTimes, baseline(round))
	}
	slices.Sort(times)
	slices.Sort(baseTimes)
	b.ReportMetric(float64(times[rounds/2]), "ns/op")
	b.ReportMetric(float64(times[rounds/2])/float64(baseTimes[rounds/2]), "x-baseline")
}
