package view

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{Span(-time.Second), "0s"}, {Span(59 * time.Second), "59s"}, {Span(time.Hour), "1h00m"}, {Span(50 * time.Hour), "2d2h"},
		{Figure(0), ""}, {Figure(999), "999"}, {Figure(9949), "9.9k"}, {Figure(9999), "10k"}, {Figure(999_999), "1.0M"},
		{Cost(model.Usage{Input: 5}), ""}, {Cost(model.Usage{USD: new(0.0)}), "$0.00"},
		{Cost(model.Usage{USD: new(0.001)}), "<$0.01"}, {Cost(model.Usage{USD: new(1.5), Estimated: true}), "~$1.50"},
		{Context(0).Label().Text, ""}, {string(Context(75).Label().Tone), ""}, {string(Context(76).Label().Tone), "warn"},
		{Ends(8, "short"), "short"}, {Ends(8, "日本 and so on 日本"), "日… 本"},
		{Gist("\n first \nsecond"), "first"}, {Gist(strings.Repeat("日", 100)), strings.Repeat("日", 66) + "…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestDiff(t *testing.T) {
	const head = "diff --git a/a b/c.sql b/a b/c.sql\nindex 1..2 100644\n--- a/a b/c.sql\n+++ b/a b/c.sql\n@@ -1 +1 @@\n"
	e := parseDiff(head + "--- a comment\n+++ more\n")
	want := []Label{{"@@ -1 +1 @@", Quiet}, {"--- a comment", Bad}, {"+++ more", Good}}
	if f := e.Files[0]; e.Cut() || f.Name != "a b/c.sql" || !slices.Equal(f.Lines, want) {
		t.Errorf("got %+v", e)
	}

	e = parseDiff(head + strings.Repeat("+x\n", 2*maxDiffLines) + head + "+y\n")
	long, short := e.Files[0], e.Files[1]
	if !e.Cut() || long.Added != 2*maxDiffLines || len(long.Lines) > maxDiffLines || len(long.Lines)+long.Unshown != long.Added+1 {
		t.Errorf("a long file shows %d lines of %d, and leaves out %d", len(long.Lines), long.Added, long.Unshown)
	}
	if len(short.Lines) != 2 || short.Unshown != 0 {
		t.Errorf("the file after a long one is %+v", short)
	}

	e = parseDiff(strings.Repeat(head+"+x\n", maxDiffFiles+7))
	if len(e.Files) != maxDiffFiles || e.Unlisted != 7 {
		t.Errorf("%d files are listed, and %d are not", len(e.Files), e.Unlisted)
	}
}

func TestRoutineNeedsAreBatched(t *testing.T) {
	var all []*Run
	add := func(id string, state task.State) {
		record := &task.Task{}
		record.ID = id
		record.Route = &task.Route{}
		record.Run = &task.Run{State: state, Cause: fault.Failed, Since: time.Unix(int64(len(all)), 0)}
		all = append(all, NewRun(record))
	}
	add("broke", task.Failed)
	add("b", task.Finished)
	add("a", task.Finished)
	got := Batched(needs(all, nil))
	if len(got) != 2 || got[0].ID != "broke" || got[1].ID != "2 runs" || got[1].Command != "audit-run b a" {
		t.Errorf("got %+v", got)
	}

	for i := range maxBatch {
		add(fmt.Sprint("more-", i), task.Finished)
	}
	batch := Batched(needs(all, nil))[1]
	if batch.ID != "22 runs" || len(batch.Members) != maxBatch || !strings.HasPrefix(batch.Command, "audit-run b a more-0 ") {
		t.Errorf("got %+v", batch)
	}
}

func TestPruneKeepsWhatMatters(t *testing.T) {
	f := &Fleet{}
	for i := range 1000 {
		record := &task.Task{}
		record.ID, record.Plan = fmt.Sprintf("%04d", i), &task.Place{Goal: "goal", Sprint: fmt.Sprint(i / 100), Task: "task"}
		record.Kind = task.Scout
		record.Route, record.Run = &task.Route{}, &task.Run{State: cmp.Or(map[int]task.State{499: task.Failed, 999: task.Working}[i], task.Finished)}
		f.Runs = append(f.Runs, NewRun(record))
	}
	tree := f.Plans(nil).Tree("goal", "")
	tree.Prune(50)
	var shown []string
	var pruned int
	for _, sprint := range tree.Branches {
		pruned += sprint.Pruned
		for _, leaf := range sprint.Branches {
			shown = append(shown, leaf.Leaf.Run.ID)
		}
	}
	if len(shown) != 50 || pruned != 950 || !slices.IsSorted(shown) || !slices.Contains(shown, "0499") || !slices.Contains(shown, "0999") || tree.String() != "998/1000" {
		t.Errorf("%s done, %d pruned, and these shown: %v", tree, pruned, shown)
	}
}

func TestSourceFollowsTheLedger(t *testing.T) {
	h, _ := home.Find(t.TempDir())
	source := &Source{Store: runs.Store{Home: h}}
	add := func(entries ...ledger.Entry) *Fleet {
		for _, e := range entries {
			if err := ledger.Append(h, e); err != nil {
				t.Fatal(err)
			}
		}
		return source.Fleet()
	}
	spend := ledger.Entry{Kind: ledger.Attempt, Task: "a", Purpose: task.Judge, Usage: model.Usage{USD: new(2.0)}}
	f := add(ledger.Entry{Kind: ledger.Kill, Task: "b"}, ledger.Entry{Kind: ledger.Route, Task: "a", Status: task.Ambiguous}, spend)
	if warnings := f.Activity(Warning, 1); warnings[0].What.Text != "ambiguous" || Cost(f.Total) != "$2.00" {
		t.Errorf("warnings %v, total %s", warnings, Cost(f.Total))
	}
	f = add(slices.Repeat([]ledger.Entry{{Kind: ledger.Route, Task: "a"}}, maxEvents+1)...)
	if errors := f.Activity(Error, 10); len(errors) != 1 || errors[0].Task != "b" {
		t.Errorf("routine lines left these errors: %v", errors)
	}
	if err := os.Remove(h.State("ledger.jsonl")); err != nil {
		t.Fatal(err)
	}
	f = add(spend)
	if Cost(f.Total) != "$2.00" || len(f.Activity(Info, 10)) != 1 {
		t.Errorf("a new ledger gives %s and %v", Cost(f.Total), f.Activity(Info, 10))
	}
}
