package ledger

import (
	"fmt"
	"testing"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

func worked(id, asked, served string, usd float64) Entry {
	return Entry{
		Kind: Attempt, Task: id, Purpose: task.Work, Harness: "h", Model: asked, ServedModel: served,
		Usage: model.Usage{Input: 1, USD: &usd}, Active: jsonx.Duration(time.Minute),
	}
}

func verdict(id string, round int, v task.Verdict) Entry {
	return Entry{Kind: Verdict, Task: id, Round: round, Verdict: v}
}

func sum(since time.Time, entries ...Entry) *Totals {
	ts := &Totals{Since: since}
	for _, e := range entries {
		ts.Add(e)
	}
	return ts
}

// summary words the totals of a grouping, one to a line.
func summary(ts *Totals, by Grouping) (text string) {
	for _, t := range ts.By(by) {
		text += fmt.Sprintf("%s: %d tasks, $%g, %d of %d", t.Model+t.Account+t.Label+t.RuleText, t.Tasks, t.Usage.Dollars(), t.ApprovedFirst, t.Audited)
		if t.USDPerLanded != nil {
			text += fmt.Sprintf(", %d landed at $%g in %s", t.Landed, *t.USDPerLanded, t.ActivePerLanded)
		}
		text += "\n"
	}
	return text
}

func TestOnlyAnAuditsFirstVerdictCounts(t *testing.T) {
	byPerson := verdict("c", 1, task.Approved)
	byPerson.By = Person
	ts := sum(time.Time{},
		worked("a", "m", "", 1), verdict("a", 1, task.NoVerdict), verdict("a", 1, task.Approved),
		worked("b", "m", "", 1), verdict("b", 1, task.Disapproved), verdict("b", 2, task.Approved),
		worked("c", "m", "", 1), byPerson, verdict("standalone", 1, task.Approved))
	if got, want := summary(ts, ByRoleAndModel), "m: 3 tasks, $3, 1 of 2\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALadderIsCountedByModelAndByTask(t *testing.T) {
	about := About{Labels: []string{"Night", "night", "api"}, Rule: 2, RuleText: ".x"}
	audit := worked("a", "strong", "", 8)
	audit.Purpose = task.Auditing
	audit.Account = "spare"
	ts := sum(time.Time{},
		Entry{Kind: Route, Task: "a", About: about, Rung: 1}, worked("a", "weak", "", 1),
		// The next rung's supervisor may write before the audit that started it does.
		Entry{Kind: Route, Task: "a", About: about, Rung: 2}, verdict("a", 1, task.Disapproved),
		worked("a", "strong", "", 4), audit, verdict("a", 2, task.Approved), Entry{Kind: Landing, Task: "a"},
		worked("b", "strong", "", 2), verdict("b", 1, task.Approved), Entry{Kind: Landing, Task: "b"}, Entry{Kind: Revert, Task: "b"})
	for by, want := range map[Grouping]string{
		ByModel:   "strong: 2 tasks, $14, 2 of 2, 1 landed at $6 in 2m0s\nweak: 1 tasks, $1, 0 of 1\n",
		ByAccount: "spare: 1 tasks, $8, 0 of 0\n: 2 tasks, $7, 2 of 3, 1 landed at $7 in 3m0s\n",
		ByRule:    ".x: 1 tasks, $13, 1 of 2, 1 landed at $13 in 3m0s\n: 1 tasks, $2, 1 of 1\n",
		ByLabel:   "api: 1 tasks, $13, 1 of 2, 1 landed at $13 in 3m0s\nnight: 1 tasks, $13, 1 of 2, 1 landed at $13 in 3m0s\n: 1 tasks, $2, 1 of 1\n",
	} {
		if got := summary(ts, by); got != want {
			t.Errorf("by %s:\n%swant\n%s", by, got, want)
		}
	}
}

func TestOneModelIsOneRow(t *testing.T) {
	unreached := Entry{Kind: Attempt, Task: "a", Purpose: task.Work, Harness: "h", Message: "quota: used up"}
	ts := sum(time.Time{}, unreached, worked("b", "", "m-1", 1), worked("c", "alias", "m-1", 1), worked("d", "m-1", "", 1))
	if got, want := summary(ts, ByModel), "m-1: 4 tasks, $3, 0 of 0\n"; got != want || ts.By(ByModel)[0].Unpriced > 0 {
		t.Errorf("got %q, want %q with nothing unpriced", got, want)
	}
}

func TestTheDefaultGroupingKeepsTheNameThatWasAskedFor(t *testing.T) {
	ts := sum(time.Time{}, worked("a", "alias", "m-1", 4), verdict("a", 1, task.Approved), worked("b", "", "m-1", 1), worked("c", "m-1", "m-1", 1))
	if got, want := summary(ts, ByRoleAndModel), "alias: 1 tasks, $4, 1 of 1\nm-1: 2 tasks, $2, 0 of 0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnIDThatIsUsedAgainIsAnotherTask(t *testing.T) {
	spawned := func(label string) Entry {
		return Entry{Kind: Route, Task: "a", Fresh: true, About: About{Labels: []string{label}}}
	}
	judge := worked("a", "m", "", 8)
	judge.Purpose = task.Auditing
	landed := Entry{Kind: Landing, Task: "a"}
	ts := sum(time.Time{}, judge, spawned("x"), spawned("x"), worked("a", "m", "", 2), landed, spawned("y"), worked("a", "m", "", 1), landed)
	want := "x: 1 tasks, $10, 0 of 0, 1 landed at $10 in 2m0s\ny: 1 tasks, $1, 0 of 0, 1 landed at $1 in 1m0s\n"
	if got := summary(ts, ByLabel); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEarlierLinesStillSayWhoseWorkItIs(t *testing.T) {
	now := time.Now()
	late := verdict("a", 1, task.Approved)
	late.At = now
	ts := sum(now, Entry{Kind: Route, Task: "a", About: About{Labels: []string{"x"}}}, worked("a", "", "m", 1), late)
	if got, want := summary(ts, ByModel)+summary(ts, ByLabel), "m: 1 tasks, $0, 1 of 1\nx: 1 tasks, $0, 1 of 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Each bound solves (rate - p)² = 1.96² p (1 - p) / tries for p.
func TestWilson(t *testing.T) {
	for counts, want := range map[[2]int][2]float64{{0, 10}: {0, 0.278}, {1, 1}: {0.207, 1}, {50, 100}: {0.404, 0.596}} {
		if got := wilson(counts[0], counts[1]); got != want {
			t.Errorf("%d of %d: got %v, want %v", counts[0], counts[1], got, want)
		}
	}
}
