package pipeline

import (
	"strings"
	"testing"

	"fleetkit/lib/audit"
	"fleetkit/lib/fault"
	"fleetkit/lib/land"
	"fleetkit/lib/runs/queue/queuetest"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

const (
	taskA = `{"id": "a", "brief": "x", "done_when": [{"run": "grep right a.txt"}]}`
	taskB = `{"id": "b", "brief": "x", "done_when": [{"run": "true"}], "needs": ["a"]}`
)

func setUp(t *testing.T) (*queuetest.Fleet, Driver) {
	f := queuetest.New(t, `{}`).WithRepo()
	lander := &land.Lander{Queue: f.Queue, Notice: t.Logf}
	t.Cleanup(lander.Close)
	return f, Driver{Queue: f.Queue, Notice: t.Logf, lander: lander}
}

// supervise plays the supervisor of a stored plan.
func supervise(t *testing.T, f *queuetest.Fleet, d Driver, id string) {
	f.Exit(id, d.Finish(t.Context(), f.Load(id)))
}

func TestStoredPlanLeavesDuringARework(t *testing.T) {
	f, d := setUp(t)
	f.Submit(taskA, &task.Finish{Land: true, ChecksOnly: true, Rework: 1})
	f.Work("a", "a.txt", "wrong")
	supervise(t, f, d, "a")
	f.Expect("a:starting*")
	f.Work("a", "a.txt", "right")
	supervise(t, f, d, "a")
	f.Expect("a:landed")
	if got := f.Git("show", "main:a.txt"); got != "right" {
		t.Errorf("main has %q", got)
	}
}

func TestStoredPlanEndsAtAFinalDisapproval(t *testing.T) {
	f, d := setUp(t)
	f.Submit(taskA, &task.Finish{Land: true, ChecksOnly: true})
	f.Work("a", "a.txt", "wrong")
	supervise(t, f, d, "a")
	f.Expect("a:disapproved")
	if err := f.Load("a").Run.Finish.Error; err.Code != fault.Disapproved || err.Stage != "audit-run" {
		t.Errorf("the plan ended in %+v", err)
	}
}

func TestStoredLandingWaitsForItsDependencyWithNoProcess(t *testing.T) {
	f, d := setUp(t)
	plan := &task.Finish{Land: true, ChecksOnly: true}
	f.Submit(taskA, plan)
	f.Submit(taskB, plan)
	f.Work("a", "a.txt", "right")
	f.Judge("a", task.Approved)
	f.Work("b", "b.txt", "b")
	supervise(t, f, d, "b")
	f.Expect("a:approved* b:approved")
	supervise(t, f, d, "a")
	supervise(t, f, d, "b")
	f.Expect("a:landed b:landed")
}

func TestPlanThatChangesDuringTheAuditIsFollowed(t *testing.T) {
	f, d := setUp(t)
	f.Submit(taskA, &task.Finish{ChecksOnly: true})
	f.Work("a", "a.txt", "right")
	seen := f.Load("a")
	f.Apply("a", lifecycle.Plan{Finish: task.Finish{Land: true, ChecksOnly: true}})
	f.Exit("a", d.Finish(t.Context(), seen))
	supervise(t, f, d, "a")
	f.Expect("a:landed")
}

func TestPlanThatNowAsksForAnAuditorDoesNotLandOnItsChecks(t *testing.T) {
	f, d := setUp(t)
	f.Submit(taskA, &task.Finish{Land: true, ChecksOnly: true})
	f.Work("a", "a.txt", "right")
	seen := f.Load("a")
	f.Apply("a", lifecycle.Judge{Audit: &task.Audit{Verdict: task.Approved, Subject: seen.Subject(), ChecksOnly: true}})
	f.Apply("a", lifecycle.Plan{Finish: task.Finish{Land: true}})
	f.Exit("a", d.Finish(t.Context(), seen))
	f.Expect("a:approved*")
}

func TestStoredLandingGoesOnWhenItsDependencyLandsLate(t *testing.T) {
	f, d := setUp(t)
	f.Submit(taskA, nil)
	f.Submit(taskB, &task.Finish{Land: true, ChecksOnly: true})
	f.Work("a", "a.txt", "right")
	f.Judge("a", task.Approved)
	f.Work("b", "b.txt", "b")
	supervise(t, f, d, "b")
	f.Expect("a:approved b:not-landed")
	_, err := d.Drive(t.Context(), f.Load("a"), Plan{Land: &land.Options{}})
	f.Must(err)
	supervise(t, f, d, "b")
	f.Expect("a:landed b:landed")
}

func TestCommandStaysThroughARework(t *testing.T) {
	f, d := setUp(t)
	f.Submit(taskA, nil)
	f.Work("a", "a.txt", "wrong")
	during := task.Standing("")
	options := audit.Options{ChecksOnly: true, Rework: 1}
	options.Step = func(string, ...any) { during = f.Load("a").Run.Standing }
	options.Notice = func(string, ...any) { f.Work("a", "a.txt", "right") }
	after, err := d.Drive(t.Context(), f.Load("a"), Plan{Audit: &options})
	f.Must(err)
	if during != task.StandingAuditing || after.Run.Standing != task.StandingApproved || after.Audit.Round != 2 {
		t.Errorf("it was %s, and is %s after round %d", during, after.Run.Standing, after.Audit.Round)
	}
}

func TestRefusedLandingIsOnTheRecord(t *testing.T) {
	f, d := setUp(t)
	f.Submit(taskA, nil)
	f.Work("a", "a.txt", "right")
	plan := Plan{Land: &land.Options{}}
	if _, err := d.Drive(t.Context(), f.Load("a"), plan); !fault.Is(err, fault.NotApproved) {
		t.Errorf("unaudited work: %v", err)
	}
	f.Expect("a:unaudited")

	f.Judge("a", task.Approved)
	f.Commit("a.txt", "other")
	after, err := d.Drive(t.Context(), f.Load("a"), plan)
	if !fault.Is(err, fault.Conflict) || !strings.HasSuffix(after.Run.Next.Command, " land a --rework") {
		t.Errorf("got %v, with %+v", err, after.Run.Next)
	}
	f.Expect("a:not-landed")
}
