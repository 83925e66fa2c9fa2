package ledger

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

func TestConcurrentWritersAfterATornLine(t *testing.T) {
	h := &home.Home{Dir: t.TempDir()}
	if err := Append(h, Entry{Kind: Route, Task: "first"}); err != nil {
		t.Fatal(err)
	}
	whole, _ := os.ReadFile(Path(h))
	if err := os.WriteFile(Path(h), append(whole, whole[:len(whole)/2]...), 0o600); err != nil {
		t.Fatal(err)
	}
	const writers, each = 8, 5
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				if err := Append(h, Entry{Kind: Kill, Task: fmt.Sprint(w, "-", i), Message: strings.Repeat("x", 70<<10)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	seen, lines := map[string]bool{}, 0
	_, err := Read(h, 0, func(e Entry) error {
		seen[e.Task] = true
		lines++
		return nil
	})
	if want := 1 + writers*each; err != nil || len(seen) != want || lines != want {
		t.Errorf("read %d lines of %d tasks, %v; want %d", lines, len(seen), err, want)
	}
}

func TestTotals(t *testing.T) {
	ts := Totals{}
	add := func(model string, e Entry) {
		e.Harness = "h"
		e.Model = model
		e.Role = "r"
		ts.Add(e)
	}
	add("free", Entry{Kind: Attempt, Task: "a", Usage: model.Usage{Input: 7}})
	add("dear", Entry{Kind: Attempt, Task: "a", Usage: model.Usage{Input: 10, Output: 5, USD: new(0.25), Context: 15}})
	add("dear", Entry{Kind: Attempt, Task: "b", Usage: model.Usage{CacheRead: 1, USD: new(0.5)}})
	add("dear", Entry{Kind: Verdict, Task: "a", Round: 1, Verdict: task.NoVerdict})
	add("dear", Entry{Kind: Verdict, Task: "a", Round: 1, Verdict: task.Approved})
	add("dear", Entry{Kind: Verdict, Task: "b", Round: 1, Verdict: task.Disapproved})
	add("dear", Entry{Kind: Verdict, Task: "b", Round: 2, Verdict: task.Approved})
	add("dear", Entry{Kind: Verdict, Task: "c", Round: 1, Verdict: task.Approved, By: Person})
	add("unused", Entry{Kind: Route, Task: "d"})
	ts.Add(Entry{Kind: Verdict, Task: "standalone", Round: 1, Verdict: task.Approved})

	got, _ := jsonx.Marshal(ts.Sorted())
	want := `[{"role":"r","harness":"h","model":"dear","tasks":2,"tokens":16,"usage":{"input":10,"output":5,"cache_read":1,"usd":0.75},"audited":2,"approved_first":1,"approval_rate":0.5},` +
		`{"role":"r","harness":"h","model":"free","tasks":1,"tokens":7,"usage":{"input":7},"audited":0,"approved_first":0}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
