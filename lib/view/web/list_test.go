package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

func TestList(t *testing.T) {
	f := &view.Fleet{}
	for i := range 60 {
		record := &task.Task{Stages: task.Stages{Run: &task.Run{}}}
		record.Brief = fmt.Sprintf("Do not wait\n\nSee ticket T%d.", i)
		state := []string{"failed", "landed"}[i%2]
		if i == 59 {
			state = "not-landed"
		}
		f.Runs = append(f.Runs, &view.Run{Task: record, ID: fmt.Sprint("run-", i), State: view.Label{Text: state}})
	}
	for query, want := range map[string]string{
		"":                "1-25 of 60 <> <?page=2>",
		"page=3":          "51-60 of 60 <?page=2> <>",
		"page=99":         "51-60 of 60 <?page=2> <>",
		"page=x":          "1-25 of 60 <> <?page=2>",
		"q=Failed":        "1-25 of 30 <> <?page=2&q=Failed>",
		"q=landed+t5":     "1-6 of 6 <> <>",
		"q=Not+landed":    "1-1 of 1 <> <>",
		"q=ticket+t12":    "1-1 of 1 <> <>",
		"q=nobody&page=2": "1-0 of 0 <> <>",
	} {
		l := (&page{Fleet: f, r: httptest.NewRequest(http.MethodGet, "/?"+query, nil)}).list()
		if got := fmt.Sprintf("%d-%d of %d <%s> <%s>", l.From, l.To, l.Of, l.Earlier, l.Later); got != want || len(l.Runs) != l.To-l.From+1 {
			t.Errorf("%q gives %s with %d runs, want %s", query, got, len(l.Runs), want)
		}
	}
}
