// Package queuetest gives unit tests a real home and repository, and lets them play the
// supervisors: the queue hands its locks to the test, and starts no process.
package queuetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Fleet is one home under test.
type Fleet struct {
	Queue   queue.Queue
	Repo    string
	Project *task.Project // what the runs that are submitted next have from .fleet.json

	t           *testing.T
	mu          sync.Mutex
	supervisors map[string]*disk.Lock
}

// New returns an empty home with the given fleet.json.
func New(t *testing.T, settings string) *Fleet {
	h, err := home.Find(t.TempDir())
	f := &Fleet{t: t, supervisors: map[string]*disk.Lock{}}
	f.Must(err)
	f.Queue = queue.Queue{Store: runs.Store{Home: h}, Launch: f.launch}
	f.Configure(settings)

	// While the alarm's lock has an owner, no alarm process is started.
	alarm, err := disk.TryAcquire(h.State("alarm.lock"))
	f.Must(err)
	t.Cleanup(alarm.Release)
	return f
}

// Must ends the test on an error.
func (f *Fleet) Must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// Configure replaces fleet.json.
func (f *Fleet) Configure(settings string) {
	f.Must(disk.Write(f.Queue.Home.Config("fleet.json"), []byte(settings), disk.PrivateFile))
}

func (f *Fleet) launch(t *task.Task, lock *disk.Lock) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	fd, err := syscall.Dup(int(lock.File().Fd()))
	f.supervisors[t.ID] = disk.Inherit(fd)
	return err
}

// Submit stores a task, given as JSON, with a stored plan if one is given.
func (f *Fleet) Submit(text string, plan *task.Finish) {
	f.t.Helper()
	t, err := task.Parse(jsonx.Item{At: jsonx.Start("task"), Text: []byte(text)})
	f.Must(err)
	t.Route = &task.Route{Status: task.Clear, Chain: []model.Member{{Harness: "pi"}}}
	t.Run = &task.Run{Mode: task.Headless, Finish: plan, Repo: f.Repo, Branch: "fleet/" + t.ID, Into: "main", Project: f.Project}
	if f.Repo != "" {
		t.Run.BaseCommit = f.Git("rev-parse", "main")
	}
	_, err = f.Queue.Create(t)
	f.Must(err)
	f.Advance()
}

// Advance advances the queue.
func (f *Fleet) Advance() queue.Outlook {
	f.t.Helper()
	outlook, err := f.Queue.Advance()
	f.Must(err)
	return outlook
}

// Apply applies events to a run.
func (f *Fleet) Apply(id string, events ...lifecycle.Event) {
	f.t.Helper()
	_, err := f.Queue.Apply(id, events...)
	f.Must(err)
}

// Exit ends a run's supervisor after it has recorded some events. With none, it has been killed.
func (f *Fleet) Exit(id string, events ...lifecycle.Event) {
	f.t.Helper()
	if len(events) > 0 {
		_, err := f.Queue.Record(id, nil, events...)
		f.Must(err)
	}
	f.mu.Lock()
	f.supervisors[id].Release()
	delete(f.supervisors, id)
	f.mu.Unlock()
	f.Advance()
}

// Load returns a run's record.
func (f *Fleet) Load(id string) *task.Task {
	f.t.Helper()
	t, err := f.Queue.Load(id)
	f.Must(err)
	return t
}

// Expect holds every run's standing, as "id:standing" with a star for one that has a supervisor.
func (f *Fleet) Expect(want string) {
	f.t.Helper()
	var got []string
	for t, err := range f.Queue.All() {
		f.Must(err)
		word := t.ID + ":" + string(t.Run.Standing)
		if t.Run.Supervised {
			word += "*"
		}
		got = append(got, word)
	}
	slices.Sort(got)
	if strings.Join(got, " ") != want {
		f.t.Fatalf("the runs are %v, want [%s]", got, want)
	}
}

// WithRepo gives the fleet a repository with one commit, in which main is checked out.
func (f *Fleet) WithRepo() *Fleet {
	f.t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	f.Repo = f.t.TempDir()
	f.Git("init", "--quiet", "--initial-branch=main")
	f.Git("config", "user.name", "test")
	f.Git("config", "user.email", "test@example.com")
	f.Commit("README", "start")
	return f
}

// Git runs git in the repository, and returns what it printed.
func (f *Fleet) Git(args ...string) string {
	f.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", f.Repo}, args...)...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit commits a file to the branch that is checked out.
func (f *Fleet) Commit(file, text string) string {
	f.t.Helper()
	f.Must(os.WriteFile(filepath.Join(f.Repo, file), []byte(text+"\n"), 0o600))
	f.Git("add", file)
	f.Git("commit", "--quiet", "--message", "Write "+file)
	return f.Git("rev-parse", "HEAD")
}

// Work plays a worker that writes one file on its branch and finishes.
func (f *Fleet) Work(id, file, text string) {
	f.t.Helper()
	r := f.Load(id).Run
	start := r.Commit
	if start == "" {
		start = r.BaseCommit
	}
	f.Git("checkout", "--quiet", "-B", r.Branch, start)
	commit := f.Commit(file, text)
	f.Git("checkout", "--quiet", "main")
	_, err := f.Queue.Update(id, func(t *task.Task) error {
		t.Run.Prepared = true
		t.Run.Commit = commit
		t.Run.Answered = len(t.Run.Messages)
		return nil
	})
	f.Must(err)
	f.Exit(id, lifecycle.Finish{})
}

// Judge stores a verdict on a run's present work.
func (f *Fleet) Judge(id string, verdict task.Verdict) {
	f.t.Helper()
	f.Apply(id, lifecycle.Judge{Audit: &task.Audit{Verdict: verdict, Subject: f.Load(id).Subject(), At: task.Now()}})
}
