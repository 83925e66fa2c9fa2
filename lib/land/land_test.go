package land

import (
	"os"
	"path/filepath"
	"testing"

	"fleetkit/lib/fault"
	"fleetkit/lib/runs/queue/queuetest"
	"fleetkit/lib/task"
)

// approvedRun returns a fleet with one approved run, whose check fails once there is a file named poison.
func approvedRun(t *testing.T) *queuetest.Fleet {
	f := queuetest.New(t, `{}`).WithRepo()
	f.Submit(`{"id": "a", "brief": "x", "done_when": [{"run": "test -f a.txt && ! test -f poison"}]}`, nil)
	f.Work("a", "a.txt", "work")
	f.Judge("a", task.Approved)
	return f
}

func land(t *testing.T, f *queuetest.Fleet, id string, o Options) (*task.Task, error) {
	lander := Lander{Queue: f.Queue, Notice: t.Logf}
	defer lander.Close()
	return lander.Land(t.Context(), id, o)
}

func TestLandsTheApprovedCommitOrACheckedMerge(t *testing.T) {
	for _, baseMoved := range []bool{false, true} {
		f := approvedRun(t)
		if baseMoved {
			f.Commit("other.txt", "other")
		}
		for range 2 {
			a, err := land(t, f, "a", Options{})
			f.Must(err)
			merged := a.Landed.Commit != a.Run.Commit
			if a.Landed.Commit != f.Git("rev-parse", "main") || merged != baseMoved {
				t.Errorf("with the base moved %v, it landed as %+v", baseMoved, a.Landed)
			}
		}
		if status := f.Git("status", "--porcelain"); status != "" {
			t.Errorf("the checkout is left with %s", status)
		}
	}
}

func TestARefusalLeavesTheBranchAlone(t *testing.T) {
	for code, meanwhile := range map[fault.Code]func(*queuetest.Fleet){
		fault.Conflict:         func(f *queuetest.Fleet) { f.Commit("a.txt", "other") },
		fault.MergeCheckFailed: func(f *queuetest.Fleet) { f.Commit("poison", "x") },
		fault.InTheWay:         func(f *queuetest.Fleet) { f.Must(os.WriteFile(filepath.Join(f.Repo, "a.txt"), nil, 0o600)) },
		fault.NotApproved: func(f *queuetest.Fleet) {
			f.Git("checkout", "fleet/a")
			f.Commit("a.txt", "by hand")
			f.Git("checkout", "main")
		},
	} {
		f := approvedRun(t)
		meanwhile(f)
		tip := f.Git("rev-parse", "main")
		_, err := land(t, f, "a", Options{})
		if !fault.Is(err, code) || f.Git("rev-parse", "main") != tip || f.Load("a").Landed != nil {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestAConflictGoesBackWithTheTipToMerge(t *testing.T) {
	f := approvedRun(t)
	tip := f.Commit("a.txt", "other")
	a, err := land(t, f, "a", Options{Rework: 1})
	f.Must(err)
	if len(a.Run.Messages) != 1 || a.Run.Messages[0].Merge != tip {
		t.Errorf("the worker is told %+v", a.Run.Messages)
	}
	f.Expect("a:starting*")
}

func TestRecognisesALandingThatWasCutShort(t *testing.T) {
	f := approvedRun(t)
	f.Git("merge", "--ff-only", "fleet/a")
	_, err := land(t, f, "a", Options{})
	f.Must(err)
	f.Expect("a:landed")
}
