package lifecycle

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// commit stands for a turn's work, which reaches the record outside the life cycle.
type commit string

// prepared stands for the making of the workspace.
type prepared struct{}

// question stands for a turn that ends by asking.
type question string

var (
	landPlan = Plan{Finish: task.Finish{Land: true}}
	rejectC1 = Reject{task.Rejection{Commit: "c1"}}
	broken   = fault.Fail(fault.InTheWay, "a file is in the way")
	working  = []any{Submit{}, Start{}, prepared{}, Work{}}
	finished = then(working, commit("c1"), Finish{})
	approved = then(finished, task.Approved)
	auditing = then(finished, landPlan, Start{}, BeginStep{task.StandingAuditing})
	refused  = then(auditing, task.Approved, EndStep{}, Leave{Err: &fault.Error{Stage: "control", Code: fault.Conflict}})
)

func then(history []any, more ...any) []any { return slices.Concat(history, more) }

// play returns a task that has been through a history of events, commits, questions and verdicts.
func play(history []any) (*task.Task, error) {
	t := &task.Task{}
	t.ID = "a"
	t.Run = &task.Run{Into: "main", Mode: task.Headless}
	t.Route = &task.Route{}
	for _, step := range history {
		if err := take(t, step); err != nil {
			return t, err
		}
	}
	return t, nil
}

func take(t *task.Task, step any) error {
	switch step := step.(type) {
	case commit:
		t.Run.Commit = string(step)
		t.Run.Answered = len(t.Run.Messages)
	case Climb:
		t.Route = &task.Route{Ladder: &task.Ladder{Rungs: []task.Rung{{Number: 1}, {Number: 2}}, Tries: 2, On: 1, Begun: true}}
		return Apply(t, step)
	case prepared:
		t.Run.Prepared = true
	case question:
		t.Run.Question = string(step)
	case task.Verdict:
		return Apply(t, Judge{Audit: &task.Audit{Verdict: step, Subject: t.Subject()}})
	case Event:
		return Apply(t, step)
	}
	return nil
}

func TestHistories(t *testing.T) {
	for name, c := range map[string]struct {
		history []any
		want    string // the standing, then whether it is supervised and its finish is due
		command string
	}{
		"new":                    {[]any{Submit{}}, "queued", "control queue"},
		"at work":                {working, "working supervised", ""},
		"finished":               {finished, "unaudited", "audit-run a"},
		"asks":                   {then(working, question("Which?"), Finish{}), "blocked", "control send a 'ANSWER'"},
		"late message":           {then(working, Post{}, Finish{}), "queued", "control queue"},
		"climbs":                 {then(finished, task.Disapproved, Climb{}), "queued", "control queue"},
		"climbs as it leaves":    {then(working, Climb{}, Finish{}), "queued", "control queue"},
		"late stop":              {then(working, Stop{}, Finish{}), "stopped", "control status a | spawn --retry"},
		"stop beats a failure":   {then(working, Stop{}, Fail{broken}), "stopped", "control status a | spawn --retry"},
		"stop beats a death":     {then(working, Stop{}, Lose{}), "stopped", "control status a | spawn --retry"},
		"dies":                   {then(working, Lose{}), "lost", "control resume"},
		"gives up":               {then(working, Fail{fault.Fail(fault.GaveUp, "x")}), "failed", "control resume"},
		"over budget":            {then(working, Fail{fault.Fail(fault.Budget, "the time budget is spent")}), "failed", `echo '{"budget":{"time":"1m0s"}}' | control amend a - | spawn --retry`},
		"cools":                  {then(working, Cool{Until: time.Now()}), "waiting", "control health"},
		"rests":                  {then(working, Rest{}), "idle supervised", "control send a 'MESSAGE'"},
		"told at rest":           {then(working, Rest{}, Post{}), "working supervised", ""},
		"given a plan at rest":   {then(working, Rest{}, landPlan), "working supervised", ""},
		"approved":               {approved, "approved", "control land a"},
		"changed since":          {then(approved, commit("c2"), Revise{}), "unaudited", "audit-run a"},
		"reworked":               {then(finished, task.Disapproved, Post{}), "queued", "control queue"},
		"impossible":             {then(finished, task.Impossible), "impossible", "control amend a --brief 'BRIEF' | audit-run"},
		"rejected":               {then(approved, landPlan, rejectC1), "rejected", "control reject a --rework --reason 'REASON'"},
		"changed since rejected": {then(approved, rejectC1, commit("c2"), Revise{}), "unaudited", "audit-run a"},
		"landing":                {then(approved, BeginStep{task.StandingLanding}), "landing", ""},
		"not landed":             {then(approved, BeginStep{task.StandingLanding}, EndStep{broken}), "not-landed", "control land a"},
		"landed":                 {then(approved, Land{task.Landed{Work: "c1"}}), "landed", ""},

		"waits for its audit with no process": {then(working, landPlan, Finish{}), "unaudited due", "control wait a"},
		"audited by its supervisor":           {auditing, "auditing supervised due", ""},
		"plan ends":                           {then(auditing, task.Approved, EndStep{}, Leave{}), "approved", "control land a"},
		"plan changes during the audit":       {then(auditing, Plan{task.Finish{Land: true, Rework: 1}}, EndStep{}, Leave{}), "unaudited due", "control wait a"},
		"same plan again":                     {then(auditing, landPlan, task.Approved, EndStep{}, Leave{}), "approved", "control land a"},
		"stop beats a new plan":               {then(auditing, Plan{}, Stop{}, EndStep{}, Leave{}), "no-verdict", "audit-run a"},
		"stopped before its turn":             {then(finished, landPlan, Stop{}), "no-verdict", "audit-run a"},
		"stop beats a rework":                 {then(auditing, Stop{}, Post{}, EndStep{}, Leave{}), "stopped", "control status a | spawn --retry"},
		"retry beats an old stop":             {then(auditing, Post{}, Stop{}, Retry{}, EndStep{}, Leave{}), "queued", "control queue"},
		"changed after a refused landing":     {then(refused, commit("c2"), Revise{}), "unaudited", "audit-run a"},
		"approved after a refused landing":    {then(refused, commit("c2"), task.Approved), "approved", "control land a"},
		"audited by hand after its plan":      {then(auditing, EndStep{}, Leave{Err: fault.Fail(fault.Lost, "x")}, task.Disapproved), "disapproved", "audit-run a --rework 1"},
		"amended after its plan":              {then(auditing, EndStep{}, Leave{Err: fault.Fail(fault.Setup, "x")}, Revise{NewTerms: true}), "unaudited", "audit-run a"},
		"dies twice":                          {then(finished, landPlan, Start{}, Lose{}, Start{}, Lose{}), "unaudited due", "control wait a"},
		"dies three times":                    {then(finished, landPlan, Start{}, Lose{}, Start{}, Lose{}, Start{}, Lose{}), "no-verdict", "control resume"},
	} {
		got, err := play(c.history)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		words := string(got.Run.Standing)
		if got.Run.Supervised {
			words += " supervised"
		}
		if got.Run.Finishing() {
			words += " due"
		}
		command := ""
		if got.Run.Next != nil {
			command = got.Run.Next.Command
		}
		if words != c.want || command != c.command {
			t.Errorf("%s: %q with next %q, want %q with %q", name, words, command, c.want, c.command)
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, history := range map[string][]any{
		"submitted twice":        {Submit{}, Submit{}},
		"started twice":          then(working, Start{}),
		"finishing twice":        then(auditing, Start{}),
		"started with no plan":   then(finished, Start{}),
		"works with no start":    {Submit{}, Work{}},
		"judged while at work":   then(working, task.Approved),
		"finished work retried":  then(finished, Retry{}),
		"a live run skipped":     then(working, Skip{}),
		"a live run removed":     then(working, Remove{}),
		"removed during a step":  then(auditing, Remove{}),
		"lost with nobody there": then(finished, Lose{}),
	} {
		if _, err := play(history); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
}

// TestRandomHistories holds what the queue relies on, and that no row of the table is dead.
func TestRandomHistories(t *testing.T) {
	steps := []any{
		Start{}, Start{}, Start{}, Work{}, Replace{}, Block{}, Rest{}, EndTurn{}, Finish{}, Finish{}, Fail{broken},
		Cool{Until: time.Now()}, Escalate{broken}, AwaitLandings{}, Lose{}, Stop{}, Interrupt{}, Post{}, Retry{}, landPlan,
		Relaunch{Route: &task.Route{}}, Skip{}, Revive{}, Wake{}, Promote{}, BeginStep{task.StandingAuditing}, EndStep{},
		task.Approved, task.Disapproved, Overrule{&task.Audit{}}, rejectC1, Climb{}, Land{}, Defer{}, Leave{}, Revise{}, Revise{RenewPlan: true}, Remove{},
		commit("c1"), commit("c2"), question("Which?"), question(""),
	}
	beginnings := [][]any{{Submit{}}, working, auditing}
	random := rand.New(rand.NewPCG(1, 2))
	used := map[*transition]bool{&table[0]: true}
	for range 3000 {
		run, _ := play(beginnings[random.IntN(len(beginnings))])
		run.Needs = []string{"b"}
		run.Run.Mode = []task.Mode{task.Headless, task.Tmux, task.Foreground}[random.IntN(3)]
		var history []string
		for range 30 {
			step := steps[random.IntN(len(steps))]
			if e, ok := step.(Event); ok {
				used[find(run, e)] = true
			} else if _, ok := step.(task.Verdict); ok {
				used[find(run, Judge{})] = true
			}
			history = append(history, fmt.Sprintf("%T", step))
			before := *run.Run
			if err := take(run, step); err != nil && (before.State != run.Run.State || before.Supervised != run.Run.Supervised) {
				t.Fatalf("a refusal changed the run after %v", history)
			}
			if flaw := flawIn(run.Run); flaw != "" {
				t.Fatalf("%s after %v", flaw, history)
			}
		}
	}
	for i := range table {
		if !used[&table[i]] {
			t.Errorf("no history reaches this row: %s", row(table[i]))
		}
	}
}

func flawIn(r *task.Run) string {
	switch {
	case r.State.HoldsSlot() && !r.Supervised:
		return "it holds a slot with no supervisor"
	case r.State == task.Idle && !r.Supervised:
		return "it is idle with no supervisor"
	case r.Stop && !r.Supervised:
		return "a stop is asked of nobody"
	case !r.WakeAt.IsZero() && r.State != task.Waiting && !r.Finishing():
		return "it has an alarm and does not wait"
	}
	return ""
}

func row(tr transition) string {
	to := string(tr.to)
	if tr.to == same {
		to = "="
	}
	return fmt.Sprintf("| %s | %s | %s | %s |\n", name(tr.on), tr.from.name, tr.when.name, to)
}

func TestManualShowsTheTable(t *testing.T) {
	manual, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows strings.Builder
	for _, tr := range table {
		rows.WriteString(row(tr))
	}
	if !strings.Contains(string(manual), "|---|\n"+rows.String()+"\n") {
		t.Errorf("lib/README.md must show these rows:\n%s", &rows)
	}
}
