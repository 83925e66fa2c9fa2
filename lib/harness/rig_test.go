package harness_test

import (
	"cmp"
	"encoding/json"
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
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	scripted "fleetkit/tests/model"
	"fleetkit/tests/rig"
)

func TestMain(m *testing.M) {
	serveScribe()
	rig.Offline()
	rig.LeaveTmp()
	if !rig.Real() {
		fmt.Println("skipped the conformance suite: it needs the real CLIs: run make test-all")
	}
	os.Exit(m.Run())
}

// bench is one real CLI with a home, a repository and a scripted model of its own.
type bench struct {
	*testing.T
	cli       rig.CLI
	harness   *harness.Harness
	model     *scripted.Server
	home, dir string
	env       []string
	stdout    [][]byte // of the latest turn
}

// withEach runs a test against each pinned CLI.
func withEach(t *testing.T, test func(b *bench)) {
	for _, cli := range rig.CLIs {
		if cli.Wanted() {
			t.Run(cli.Name, func(t *testing.T) { test(newBench(t, cli)) })
		}
	}
}

// withOptional runs a test on a CLI that not every run has. It does not skip, since make test-all allows no skip.
func withOptional(t *testing.T, name string, test func(b *bench)) {
	cli, err := rig.Get(name)
	check(t, err)
	if cli.Wanted() {
		test(newBench(t, cli))
	}
}

func newBench(t *testing.T, cli rig.CLI) *bench {
	root, err := filepath.Abs("../..")
	check(t, err)
	if err := cli.Available(root); err != nil && os.Getenv("FLEETKIT_NO_SKIP") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	top, err := os.MkdirTemp(os.Getenv("GOTMPDIR"), "rig") // short, as claude puts a socket there
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(top) })
	b := &bench{T: t, cli: cli, home: top + "/home", dir: top + "/project"}
	for _, dir := range []string{b.home, b.dir, top + "/bin", top + "/scratch"} {
		check(t, os.Mkdir(dir, 0o700))
	}
	for tool := range strings.FieldsSeq("sh bash env git cat sleep") {
		path, err := exec.LookPath(tool)
		check(t, err)
		check(t, os.Symlink(path, top+"/bin/"+tool))
	}
	b.model, err = scripted.Start("", io.Discard)
	check(t, err)
	t.Cleanup(b.model.Close)
	b.env, err = cli.Install(root, b.home, top+"/bin", b.model.URL)
	check(t, err)
	onlyEnv(t, append(b.env, "PATH="+top+"/bin", "TMPDIR="+top+"/scratch"))
	check(t, exec.Command("git", "init", "-q", b.dir).Run())
	b.harness = load(t, "{}", cli.Name)
	return b
}

// onlyEnv replaces this process's environment, which harnesses inherit, until the test ends.
func onlyEnv(t *testing.T, env []string) {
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

func loadSet(t testing.TB, settings string) (harness.Set, error) {
	dir := t.TempDir()
	write(t, dir+"/config/fleet.json", settings)
	h, err := home.Find(dir)
	check(t, err)
	return harness.Load(h)
}

func load(t testing.TB, settings, name string) *harness.Harness {
	set, err := loadSet(t, settings)
	check(t, err)
	h, err := set.Get(name)
	check(t, err)
	return h
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o700))
}

// run takes one turn on a script. It calls react, if given, at each event.
func (b *bench) run(script string, req harness.Request, react func(harness.Conversation, model.Event)) transcript {
	b.Helper()
	check(b, b.model.Script(script))
	if req.Prompt == "" {
		req.Prompt = "Begin."
	}
	if req.Model == "" {
		req.Model = b.cli.Big
	}
	req.Dir, req.Scratch = b.dir, b.dir+"/../scratch"
	b.stdout = nil
	b.harness.Tap(func(line []byte) { b.stdout = append(b.stdout, slices.Clone(line)) })
	return converse(b.T, b.harness, req, react)
}

func converse(t *testing.T, h *harness.Harness, req harness.Request, react func(harness.Conversation, model.Event)) (events transcript) {
	t.Helper()
	c, err := h.Open(req)
	check(t, err)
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

// transcript is the events of a turn.
type transcript []model.Event

func (tr transcript) String() (text string) {
	for _, e := range tr {
		line, _ := json.Marshal(e)
		text += string(line) + "\n"
	}
	return text
}

func (tr transcript) last() model.Event { return tr[len(tr)-1] }

func (tr transcript) answered(t *testing.T, want string) {
	t.Helper()
	if e := tr.last(); e.Kind != model.TurnEnd || e.Text != want {
		t.Fatalf("the turn did not end with %q", want)
	}
}

func (tr transcript) summary() (session, served string, usage model.Usage) {
	for _, e := range tr {
		session, served = cmp.Or(e.Session, session), cmp.Or(e.Model, served)
		if e.Kind == model.Used {
			usage = usage.Plus(*e.Usage)
		}
	}
	return session, served, usage
}

// ended returns the first call with an effect that both started and ended.
func (tr transcript) ended(t *testing.T, effect model.Effect) *model.Tool {
	t.Helper()
	for i, e := range tr {
		if e.Kind == model.ToolEnd && e.Tool.Effect == effect &&
			slices.ContainsFunc(tr[:i], func(s model.Event) bool { return s.Kind == model.ToolStart && s.Tool.ID == e.Tool.ID }) {
			return e.Tool
		}
	}
	t.Fatalf("no %s call started and ended", effect)
	return nil
}

func (b *bench) lastRequest() scripted.Request {
	b.Helper()
	all := b.model.Requests()
	if len(all) == 0 {
		b.Fatal("the model was never asked")
	}
	return all[len(all)-1]
}

// has reports whether a file is in the repository.
func (b *bench) has(name string) bool {
	_, err := os.Stat(b.dir + "/" + name)
	return err == nil
}
