package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// commands are what scripts can use beyond testscript's own. Each file registers its own.
var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){}

// tools are the only programs of this machine that a script can find, so that our binaries
// never meet an agent CLI that happens to be installed here.
var tools = strings.Fields(`
	sh bash env git go gofmt awk basename cat chmod cmp cp cut date dd diff dirname echo false find grep head id kill
	ln ls mkdir mkfifo mktemp mv od printf ps pwd readlink rm rmdir sed seq sleep sort stat stty tail tee test touch
	tr true uname uniq wc xargs`)

func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files:               files,
		Setup:               setup,
		Cmds:                commands,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
	})
}

// testKey finds a script's test among its values.
type testKey struct{}

var goCache = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out)), err
})

// setup builds a script's environment from nothing.
func setup(env *testscript.Env) error {
	root, err := filepath.Abs("..")
	if err != nil {
		return err
	}
	own, system := filepath.Join(env.WorkDir, "bin"), filepath.Join(env.WorkDir, ".system")
	for _, dir := range []string{own, system, filepath.Join(env.WorkDir, "user"), filepath.Join(env.WorkDir, "home", "config")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for _, tool := range tools {
		if path, err := exec.LookPath(tool); err == nil {
			if err := os.Symlink(path, filepath.Join(system, tool)); err != nil {
				return err
			}
		}
	}
	agents, _ := filepath.Glob(filepath.Join(own, "*"))
	for _, agent := range agents {
		if err := os.Chmod(agent, 0o755); err != nil {
			return err
		}
	}
	cache, err := goCache()
	if err != nil {
		return err
	}
	env.Values[testKey{}] = env.T()
	env.Vars = append(env.Vars,
		"ROOT="+root, "BIN="+bin, "PATH="+strings.Join([]string{own, bin, system}, ":"),
		"HOME="+filepath.Join(env.WorkDir, "user"), "FLEET_HOME="+filepath.Join(env.WorkDir, "home"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"GOCACHE="+cache, "GOFLAGS=-buildvcs=false", "GOPROXY=off", "GOTOOLCHAIN=local",
		"GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(env.WorkDir, "race"))
	env.Defer(func() {
		killAll(env.WorkDir)
		if races, _ := filepath.Glob(filepath.Join(env.WorkDir, "race.*")); len(races) > 0 {
			report, _ := os.ReadFile(races[0])
			env.T().Fatal(string(report))
		}
	})
	return nil
}
