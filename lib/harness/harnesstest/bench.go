// Package harnesstest runs a harness on its real CLI and a scripted model. It serves the conformance
// suite, and the tests in each CLI's folder.
package harnesstest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	scripted "fleetkit/tests/model"
	"fleetkit/tests/rig"
)

// Main is the TestMain of a package whose tests run real CLIs.
func Main(m *testing.M) {
	serveScribe()
	rig.Offline()
	rig.LeaveTmp()
	if !rig.Real() {
		fmt.Println("skipped the conformance suite: it needs the real CLIs: run make test-all")
	}
	os.Exit(m.Run())
}

// Bench is one real CLI with a home, a repository and a scripted model of its own.
type Bench struct {
	*testing.T
	CLI       rig.CLI
	Harness   *harness.Harness
	Model     *scripted.Server
	Home, Dir string
	Env       []string
	Stdout    [][]byte // of the latest turn
	asked     Asked    // by the latest turn
}

// WithEach runs a test against each pinned CLI.
func WithEach(t *testing.T, test func(b *Bench)) {
	for _, cli := range rig.CLIs {
		if cli.Wanted() {
			t.Run(cli.Name, func(t *testing.T) { test(NewBench(t, cli)) })
		}
	}
}

// WithOptional runs a test on a CLI that not every run has. It does not skip, since make test-all allows no skip.
func WithOptional(t *testing.T, name string, test func(b *Bench)) {
	cli, err := rig.Get(name)
	Check(t, err)
	if cli.Wanted() {
		test(NewBench(t, cli))
	}
}

// NewBench installs the CLI in a scratch home, and gives this process its environment.
func NewBench(t *testing.T, cli rig.CLI) *Bench {
	root := Root(t)
	if err := cli.Available(root); err != nil && os.Getenv("FLEETKIT_NO_SKIP") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	top, err := os.MkdirTemp(os.Getenv("GOTMPDIR"), "rig") // short, as claude puts a socket there
	Check(t, err)
	t.Cleanup(func() { os.RemoveAll(top) })
	b := &Bench{T: t, CLI: cli, Home: top + "/home", Dir: top + "/project"}
	for _, dir := range []string{b.Home, b.Dir, top + "/bin", top + "/scratch"} {
		Check(t, os.Mkdir(dir, 0o700))
	}
	for tool := range strings.FieldsSeq("sh bash env git cat sleep") {
		path, err := exec.LookPath(tool)
		Check(t, err)
		Check(t, os.Symlink(path, top+"/bin/"+tool))
	}
	b.Model, err = scripted.Start("", io.Discard)
	Check(t, err)
	t.Cleanup(b.Model.Close)
	b.Env, err = cli.Install(root, b.Home, top+"/bin", b.Model.URL)
	Check(t, err)
	OnlyEnv(t, append(b.Env, "PATH="+top+"/bin", "TMPDIR="+top+"/scratch"))
	Check(t, exec.Command("git", "init", "-q", b.Dir).Run())
	b.Harness = Pinned(t, cli)
	return b
}

// OnlyEnv replaces this process's environment, which harnesses inherit, until the test ends.
func OnlyEnv(t *testing.T, env []string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// LoadSet returns the harnesses of a home that has these settings.
func LoadSet(t testing.TB, settings string) (harness.Set, error) {
	dir := t.TempDir()
	Write(t, dir+"/config/fleet.json", settings)
	h, err := home.Find(dir)
	Check(t, err)
	return registry.Load(h)
}

// Load returns one harness of a home that has these settings.
func Load(t testing.TB, settings, name string) *harness.Harness {
	set, err := LoadSet(t, settings)
	Check(t, err)
	h, err := set.Get(name)
	Check(t, err)
	return h
}

// Pinned returns the harness that drives a CLI of the rig.
func Pinned(t testing.TB, cli rig.CLI) *harness.Harness {
	return Load(t, `{"harnesses": `+cli.Harnesses()+`}`, cli.Name)
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file, with its directory.
func Write(t testing.TB, path, text string) {
	Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(t, os.WriteFile(path, []byte(text), 0o700))
}

// Run takes one turn on a script. It calls react, if given, at each event.
func (b *Bench) Run(script string, req harness.Request, react func(harness.Conversation, model.Event)) Transcript {
	b.Helper()
	Check(b, b.Model.Script(script))
	if req.Prompt == "" {
		req.Prompt = "Begin."
	}
	if req.Model == "" {
		req.Model = b.CLI.Big
	}
	req.Dir, req.Scratch = b.Dir, b.Dir+"/../scratch"
	b.Stdout = nil
	b.asked = Asked{Model: req.Model, Effort: req.Effort, Session: req.Session, SessionUSD: req.SessionUSD}
	req.Tap = func(line []byte) { b.Stdout = append(b.Stdout, slices.Clone(line)) }
	return converse(b.T, b.Harness, req, react)
}

func converse(t *testing.T, h *harness.Harness, req harness.Request, react func(harness.Conversation, model.Event)) (events Transcript) {
	t.Helper()
	c, err := h.Open(req)
	Check(t, err)
	defer time.AfterFunc(3*time.Minute, c.Close).Stop()
	for e := range c.Events() {
		if e.Kind != model.Progress {
			events = append(events, e)
		}
		if react != nil {
			react(c, e)
		}
	}
	t.Log("\n", events)
	return events
}

// LastRequest returns what the model was last asked.
func (b *Bench) LastRequest() scripted.Request {
	b.Helper()
	all := b.Model.Requests()
	if len(all) == 0 {
		b.Fatal("the model was never asked")
	}
	return all[len(all)-1]
}

// Has reports whether a file is in the repository.
func (b *Bench) Has(name string) bool {
	_, err := os.Stat(b.Dir + "/" + name)
	return err == nil
}

// Named returns a bench for a CLI that every run has.
func Named(t *testing.T, name string) *Bench {
	cli, err := rig.Get(name)
	Check(t, err)
	return NewBench(t, cli)
}

// Subscribe logs claude or codex in to a dummy subscription, in place of its API key.
func (b *Bench) Subscribe() {
	env, err := b.CLI.Subscribe(b.Home+"/."+b.CLI.Name, "subscriber", b.Model.URL)
	Check(b, err)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		b.Setenv(name, value)
	}
}

// UsedSubscription reports whether the last request came with the login of Subscribe.
func (b *Bench) UsedSubscription() bool { return strings.HasSuffix(b.LastRequest().Key, ".subscriber") }

// Root returns the top of the source tree, from the directory of any package under lib/harness.
func Root(t testing.TB) string {
	dir, err := os.Getwd()
	Check(t, err)
	return dir[:strings.LastIndex(dir, "/lib/harness")]
}
