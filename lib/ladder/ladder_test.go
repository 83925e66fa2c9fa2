package ladder

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func rungsOf(ids string) (rungs []task.Rung) {
	for i, id := range strings.Fields(ids) {
		rungs = append(rungs, task.Rung{Number: i + 1, Chain: []model.Member{{Harness: "h", Model: id}}, Unpriced: id == "mute"})
	}
	return rungs
}

func order(rungs []task.Rung, figures map[Model]Figures) string {
	var ids []string
	for _, ranked := range Rank(rungs, figures, now) {
		ids = append(ids, ranked.Chain[0].Model)
	}
	return strings.Join(ids, " ")
}

func TestRank(t *testing.T) {
	figures := map[Model]Figures{
		{"h", "value"}:   {Tries: 8, Passes: 4, Priced: 8, USD: 0.8},
		{"h", "dear"}:    {Tries: 8, Passes: 8, Priced: 8, USD: 8},
		{"h", "poor"}:    {Tries: 38, Priced: 38, USD: 1.9},
		{"h", "free"}:    {Tries: 2, Priced: 2},
		{"h", "freer"}:   {Tries: 2, Passes: 1, Priced: 2},
		{"h", "silent"}:  {Tries: 9, Passes: 9},
		{"h", "busy"}:    {Begun: now.Add(-time.Minute)},
		{"h", "dropped"}: {Begun: now.Add(-2 * patience)},
	}
	for written, want := range map[string]string{
		"poor dear value":      "value dear poor",
		"value new newer":      "new newer value",
		"value free freer":     "freer free value",
		"mute silent poor new": "new poor silent mute",
		"silent busy poor":     "poor busy silent",
		"value dropped":        "dropped value",
	} {
		if got := order(rungsOf(written), figures); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func routed(rule string) ledger.Entry {
	return ledger.Entry{Kind: ledger.Route, About: ledger.About{Project: "/p", RuleText: rule}}
}

func attempt(purpose task.Purpose, id string, usd float64, failure string) ledger.Entry {
	return ledger.Entry{Kind: ledger.Attempt, Purpose: purpose, Harness: "h", Model: id, Usage: model.Usage{USD: &usd}, Message: failure}
}

func TestEvidence(t *testing.T) {
	work := attempt(task.Work, "m", 1, "")
	pass := ledger.Entry{Kind: ledger.Verdict, Verdict: task.Approved}
	fail := ledger.Entry{Kind: ledger.Verdict, Verdict: task.Disapproved}
	aliased := attempt(task.Work, "alias", 1, "")
	aliased.ResolvedID = "m"
	passed, failed := Figures{Tries: 1, Passes: 1, Priced: 1, USD: 1}, Figures{Tries: 1, Priced: 1, USD: 1}

	for name, c := range map[string]struct {
		lines []ledger.Entry
		want  Figures
	}{
		"not judged":         {[]ledger.Entry{work, {Kind: ledger.Verdict, Verdict: task.NoVerdict}}, Figures{}},
		"audits are free":    {[]ledger.Entry{work, attempt(task.Auditing, "m", 5, ""), pass}, passed},
		"reworked":           {[]ledger.Entry{work, fail, attempt(task.Rework, "m", 2, ""), pass}, Figures{Tries: 1, Passes: 1, Priced: 1, USD: 3}},
		"rejected":           {[]ledger.Entry{work, pass, {Kind: ledger.Rejection}}, failed},
		"reverted":           {[]ledger.Entry{work, pass, {Kind: ledger.Landing}, {Kind: ledger.Revert}}, failed},
		"by an alias":        {[]ledger.Entry{aliased, pass}, passed},
		"out of reach":       {[]ledger.Entry{attempt(task.Work, "m", 0, "quota"), attempt(task.Work, "other", 1, ""), fail}, Figures{}},
		"as a fallback":      {[]ledger.Entry{attempt(task.Work, "other", 0, "quota"), work, pass}, passed},
		"hands over":         {[]ledger.Entry{work, attempt(task.Work, "other", 0, ""), pass}, passed},
		"verdict comes late": {[]ledger.Entry{work, routed(""), fail, attempt(task.Work, "other", 9, ""), pass}, failed},
		"another rule":       {[]ledger.Entry{routed(".x"), work, pass}, Figures{}},
		"first release":      {[]ledger.Entry{{Kind: ledger.Route}, work, pass}, Figures{}},
	} {
		tally := newTally()
		for _, e := range append([]ledger.Entry{routed("")}, c.lines...) {
			tally.Add(e)
		}
		if got := tally.evidence()[Scope{}][Model{"h", "m"}]; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

// Whatever is ranked first, a task gets each rung at most once, and as many as its tries.
func TestAClimbTakesEachRungOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := rungsOf("a b c d e f g h i j k mute")
	for range 200 {
		rungs := all[random.IntN(len(all)):]
		tries := 1 + random.IntN(len(rungs))
		route := &task.Route{Ladder: &task.Ladder{Rungs: rungs, Tries: tries}}
		var taken []int
		for {
			figures := map[Model]Figures{}
			for _, rung := range rungs {
				figures[modelOf(rung.Chain[0])] = Figures{Tries: 3, Passes: random.IntN(4), Priced: random.IntN(4), USD: random.Float64()}
			}
			route = route.OnRung(Rank(route.Ladder.Open(), figures, now)[0].Rung)
			route.Ladder.Begun = true
			taken = append(taken, route.Ladder.On)
			if !route.CanClimb() {
				break
			}
			route = route.Climbed()
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(taken))); len(taken) != tries || len(distinct) != tries {
			t.Fatalf("with %d tries it took %v", tries, taken)
		}
	}
}

// appendLines adds to a ledger without the sync that each line of a real one gets.
func appendLines(t *testing.T, h *home.Home, entries []ledger.Entry) {
	t.Helper()
	var lines [][]byte
	for _, e := range entries {
		line, err := jsonx.Marshal(e)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	if err := disk.AppendLine(ledger.Path(h), bytes.Join(lines, []byte("\n")), false); err != nil {
		t.Fatal(err)
	}
}

func about(id int, e ledger.Entry) ledger.Entry {
	e.Task = fmt.Sprint("t", id)
	return e
}

func TestALongLedgerIsLearnedFromWholeAndParsedOnce(t *testing.T) {
	const tasks = 3 * recentTasks
	h := &home.Home{Dir: t.TempDir()}
	want := func(tries, passes int) {
		t.Helper()
		evidence, err := Read(h)
		if got := evidence[Scope{}][Model{"h", "m"}]; err != nil || got.Tries != tries || got.Passes != passes {
			t.Errorf("got %+v, %v; want %d of %d", got, err, passes, tries)
		}
	}
	var lines []ledger.Entry
	for id := range tasks {
		lines = append(lines, about(id, routed("")), about(id, attempt(task.Work, "m", 1, "")),
			about(id, ledger.Entry{Kind: ledger.Verdict, Verdict: task.Approved}))
	}
	appendLines(t, h, lines)
	want(tasks, tasks)

	// Only a reading from the start notices that the first task's route is spoilt.
	file, err := os.OpenFile(ledger.Path(h), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString("spoilt"); err != nil {
		t.Fatal(err)
	}
	appendLines(t, h, []ledger.Entry{about(tasks-recentTasks, ledger.Entry{Kind: ledger.Revert})})
	want(tasks, tasks-1)
	appendLines(t, h, []ledger.Entry{about(tasks-recentTasks-1, ledger.Entry{Kind: ledger.Revert})})
	want(tasks-1, tasks-3)
}

// Lines of every kind come in any order. Every third round of them is about earlier tasks.
func TestTheCacheChangesNoFigure(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	h := &home.Home{Dir: t.TempDir()}
	uncached := newTally()
	for round := range 20 {
		revisits := round%3 == 2
		var lines []ledger.Entry
		for range random.IntN(200) {
			id := uncached.Lines/5 + len(lines)
			if revisits {
				id = random.IntN(id + 1)
			}
			name := fmt.Sprint("m", random.IntN(3))
			rung := routed(fmt.Sprint("rule ", random.IntN(2)))
			rung.Harness = "h"
			rung.Model = name
			rung.Rung = 1
			rung.At = now.Add(time.Duration(id) * time.Second)
			kinds := []ledger.Entry{
				rung, attempt(task.Work, name, random.Float64(), ""), attempt(task.Work, name, random.Float64(), "quota"),
				{Kind: ledger.Verdict, Verdict: task.Approved}, {Kind: ledger.Verdict, Verdict: task.Disapproved}, {Kind: ledger.Revert},
			}
			if !revisits {
				lines = append(lines, about(id, kinds[0]), about(id, kinds[1]))
			}
			for range 4 {
				lines = append(lines, about(id, kinds[random.IntN(len(kinds))]))
			}
		}
		appendLines(t, h, lines)
		for _, e := range lines {
			uncached.Add(e)
		}
		if got, err := Read(h); err != nil || !reflect.DeepEqual(got, uncached.evidence()) {
			t.Fatalf("after %d lines: got %v, %v; want %v", uncached.Lines, got, err, uncached.evidence())
		}
	}
	if len(uncached.Tasks) <= recentTasks {
		t.Errorf("with %d tasks, none was trimmed away", len(uncached.Tasks))
	}
}
