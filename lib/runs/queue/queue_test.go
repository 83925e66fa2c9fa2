package queue_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/runs/queue/queuetest"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

var (
	finish   = lifecycle.Finish{}
	landPlan = &task.Finish{Land: true}
)

func submit(f *queuetest.Fleet, plan *task.Finish, ids ...string) {
	for _, id := range ids {
		f.Submit(fmt.Sprintf(`{"id": %q, "brief": "x", "done_when": [{"run": "true"}]}`, id), plan)
	}
}

func TestStartsInOrderByTodaysJobs(t *testing.T) {
	f := queuetest.New(t, `{"jobs": 2}`)
	submit(f, nil, "a", "b", "c", "d")
	f.Expect("a:starting* b:starting* c:queued d:queued")
	_, err := f.Queue.Promote("d")
	f.Must(err)

	f.Configure(`{"jobs": 1}`)
	f.Exit("a", finish)
	f.Expect("a:unaudited b:starting* c:queued d:queued")
	f.Exit("b")
	f.Expect("a:unaudited b:lost c:queued d:starting*")
}

func TestPlansWaitTheirTurnWithNoProcess(t *testing.T) {
	f := queuetest.New(t, `{"jobs": 3, "check_jobs": 1}`)
	submit(f, landPlan, "a", "b", "c")
	f.Exit("c", finish)
	f.Exit("b", finish)
	f.Exit("a", finish)
	f.Expect("a:unaudited b:unaudited c:unaudited*")

	f.Must(f.Queue.Pause(true))
	f.Exit("c", lifecycle.Leave{})
	f.Expect("a:unaudited* b:unaudited c:unaudited")
}

func TestCommandsShareCheckJobsWithPlans(t *testing.T) {
	f := queuetest.New(t, `{"check_jobs": 1}`)
	submit(f, landPlan, "a")
	release, err := f.Queue.AwaitCheckSlot(t.Context(), f.Load("a"), func() { t.Error("waited for a free slot") })
	f.Must(err)
	f.Exit("a", finish)
	f.Expect("a:unaudited")
	if f.Advance().WakeAt.IsZero() {
		t.Error("nothing would notice if the command were killed")
	}
	release()
	f.Expect("a:unaudited*")

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := f.Queue.AwaitCheckSlot(ctx, f.Load("a"), cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("a command did not wait for the plan: %v", err)
	}
}

// twoProjects returns a fleet with the runs a, b and c of a project whose check_jobs is 1, and
// behind them x and y of a project that sets none.
func twoProjects(t *testing.T, settings string) *queuetest.Fleet {
	f := queuetest.New(t, settings).WithRepo()
	f.Project = &task.Project{CheckJobs: 1}
	submit(f, landPlan, "a", "b", "c")
	f.WithRepo().Project = nil
	submit(f, landPlan, "x", "y")
	return f
}

func TestPlansOfAFullProjectLetOthersPass(t *testing.T) {
	f := twoProjects(t, `{"jobs": 5, "check_jobs": 2}`)
	for _, id := range []string{"a", "b", "c", "x", "y"} {
		f.Exit(id, finish)
	}
	f.Expect("a:unaudited* b:unaudited c:unaudited x:unaudited* y:unaudited")
	f.Exit("a", lifecycle.Leave{})
	f.Expect("a:unaudited b:unaudited* c:unaudited x:unaudited* y:unaudited")
	f.Exit("x", lifecycle.Leave{})
	f.Expect("a:unaudited b:unaudited* c:unaudited x:unaudited y:unaudited*")
}

func TestCommandsShareAProjectsCheckJobsWithPlans(t *testing.T) {
	f := twoProjects(t, `{"jobs": 5}`)
	release, err := f.Queue.AwaitCheckSlot(t.Context(), f.Load("a"), func() { t.Error("waited for a free slot") })
	f.Must(err)
	f.Exit("b", finish)
	f.Exit("x", finish)
	f.Expect("a:starting* b:unaudited c:starting* x:unaudited* y:starting*")
	if f.Advance().WakeAt.IsZero() {
		t.Error("nothing would notice if the command were killed")
	}
	release()
	f.Expect("a:starting* b:unaudited* c:starting* x:unaudited* y:starting*")

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := f.Queue.AwaitCheckSlot(ctx, f.Load("c"), cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("a command did not wait for its project's plan: %v", err)
	}
}

func TestACommandThatWaitsForItsProjectHoldsUpNoOther(t *testing.T) {
	f := twoProjects(t, `{"jobs": 5, "check_jobs": 2}`)
	release, err := f.Queue.AwaitCheckSlot(t.Context(), f.Load("a"), func() { t.Error("waited for a free slot") })
	f.Must(err)
	defer release()

	ctx, cancel := context.WithCancel(t.Context())
	whileWaiting := func() {
		defer cancel()
		release, err := f.Queue.AwaitCheckSlot(ctx, f.Load("x"), cancel)
		f.Must(err)
		release()
		f.Exit("x", finish)
		f.Exit("y", finish)
		f.Expect("a:starting* b:starting* c:starting* x:unaudited* y:unaudited")
	}
	if _, err := f.Queue.AwaitCheckSlot(ctx, f.Load("b"), whileWaiting); !errors.Is(err, context.Canceled) {
		t.Errorf("a command did not wait for its project's other command: %v", err)
	}
}

func TestGivesUpOnAPlanThatKeepsDying(t *testing.T) {
	f := queuetest.New(t, `{}`)
	submit(f, landPlan, "a")
	f.Exit("a", finish)
	f.Exit("a")
	f.Exit("a")
	f.Expect("a:unaudited*")
	f.Exit("a")
	f.Expect("a:no-verdict")
	if a := f.Load("a"); !fault.Is(a.Outcome(), fault.Lost) || !a.Resumable() {
		t.Errorf("the outcome is %v", a.Outcome())
	}
}

func TestDependentsFollowWhatTheyNeed(t *testing.T) {
	f := queuetest.New(t, `{}`)
	submit(f, nil, "a")
	f.Submit(`{"id": "b", "brief": "x", "needs": ["a"]}`, nil)
	f.Submit(`{"id": "c", "brief": "x", "needs": ["b"]}`, nil)
	f.Exit("a", lifecycle.Fail{Err: errors.New("no")})
	f.Expect("a:failed b:skipped c:skipped")
	f.Apply("a", lifecycle.Retry{})
	f.Exit("a", finish)
	f.Expect("a:unaudited b:queued c:queued")
	f.Judge("a", task.Approved)
	f.Expect("a:approved b:starting* c:queued")
}

func TestConflictingDependenciesAreWaitedFor(t *testing.T) {
	for _, c := range []struct {
		plan      *task.Finish
		meanwhile string
	}{
		{landPlan, "a:approved* b:queued"},
		{nil, "a:approved b:blocked"},
	} {
		f := queuetest.New(t, `{}`)
		submit(f, c.plan, "a")
		f.Submit(`{"id": "b", "brief": "x", "needs": ["a"]}`, nil)
		f.Exit("a", finish)
		f.Judge("a", task.Approved)
		f.Exit("b", lifecycle.AwaitLandings{Why: "they conflict"})
		f.Expect(c.meanwhile)
		f.Apply("a", lifecycle.Land{})
		if b := f.Load("b"); b.Run.State != task.Starting {
			t.Errorf("after the landing, b is %s", b.Run.State)
		}
	}
}

func TestWaitsForItsTime(t *testing.T) {
	f := queuetest.New(t, `{"jobs": 1}`)
	submit(f, nil, "a", "b")
	until := task.Now().Add(time.Hour)
	f.Exit("a", lifecycle.Cool{Until: until})
	f.Exit("b", finish)
	if got := f.Advance().WakeAt; !got.Equal(until) {
		t.Errorf("the alarm is for %v, want %v", got, until)
	}
	f.Expect("a:waiting b:unaudited")
	f.Must(f.Queue.Wake())
	f.Expect("a:starting* b:unaudited")
}

func TestStartsOutsideItsLock(t *testing.T) {
	f := queuetest.New(t, `{"jobs": 1}`)
	submit(f, nil, "a", "b", "c")
	launch := f.Queue.Launch
	f.Queue.Launch = func(run *task.Task, lock *disk.Lock) error {
		if disk.Held(f.Queue.Home.State("queue.lock")) {
			t.Error("the queue's lock is held during a start")
		}
		if run.ID == "b" {
			return errors.New("no more processes")
		}
		return launch(run, lock)
	}
	f.Exit("a", finish)
	f.Expect("a:unaudited b:failed c:starting*")
}

func TestReviewMendsLostIndexes(t *testing.T) {
	f := queuetest.New(t, `{"jobs": 1}`)
	submit(f, nil, "a", "b")
	f.Must(os.RemoveAll(f.Queue.Home.State("queue")))
	f.Exit("a", finish)
	f.Expect("a:unaudited b:queued")
	f.Must(f.Queue.Review())
	f.Advance()
	f.Expect("a:unaudited b:starting*")
}

func TestOnlyEventsMoveARun(t *testing.T) {
	f := queuetest.New(t, `{}`)
	submit(f, nil, "a")
	_, err := f.Queue.Update("a", func(t *task.Task) error {
		t.Run.State = task.Finished
		return nil
	})
	if err == nil {
		t.Error("Update changed a state")
	}
	f.Expect("a:starting*")
}

func TestStartsNothingWhileTheSettingsAreBroken(t *testing.T) {
	f := queuetest.New(t, `{"jobs": 1}`)
	submit(f, nil, "a", "b")
	f.Configure(`{"jobs": 1,`)
	f.Exit("a", finish)
	f.Expect("a:unaudited b:queued")
	if outlook := f.Advance(); outlook.Paused == "" || outlook.WakeAt.IsZero() {
		t.Errorf("nothing says why, or looks again: %+v", outlook)
	}
	f.Configure(`{"jobs": 1}`)
	f.Advance()
	f.Expect("a:unaudited b:starting*")
}

func TestKeepsAnEarlierReleasesEntryForItsLiveSupervisor(t *testing.T) {
	f := queuetest.New(t, `{}`)
	submit(f, nil, "a")
	f.Submit(`{"id": "b", "brief": "x", "needs": ["a"]}`, nil)
	entry := f.Queue.Home.State("queue", fmt.Sprintf("%019d.b", f.Load("b").Run.Position))
	f.Must(disk.Touch(entry))
	f.Advance()
	f.Expect("a:starting* b:queued")
	_, err := os.Stat(entry)
	f.Must(err)
}
