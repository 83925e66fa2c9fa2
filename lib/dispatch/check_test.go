package dispatch

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

const (
	index = `{"roles": {"strong": {"a": {"model": "%s"}}}, "retired": [%s]}`
	rules = `{"default": [{"harness": "a", "role": "strong"}, {"harness": "b", "model": "spare"}],
		"rules": [{"if": "false # never", "use": {"harness": "b"}}, {"if": ".brief == \"bad\" and (.brief | keys)", "use": {"harness": "b"}}]}`
	settings = `{"harnesses": {"a": {"headless": ["true"]}, "b": {"headless": ["%s"]}}}`
)

// router writes config files into dir, and returns a router that has read nothing yet.
func router(t *testing.T, dir string, files map[string]string) *Router {
	h, _ := home.Find(dir)
	err := os.MkdirAll(h.Config(), 0o700)
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(h.Config(name), []byte(text), 0o600)
		}
	}
	r, failed := New(h, Options{})
	if err != nil || failed != nil {
		t.Fatal(err, failed)
	}
	return r
}

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		since  map[string]string // what changed after the task was routed
		tamper func(*task.Task)
		want   string // the chain, or else the error's code
	}{
		"edited index":   {since: map[string]string{routing.IndexFile: fmt.Sprintf(index, "two", "")}, want: "[a:one b:spare]"},
		"broken files":   {since: map[string]string{routing.IndexFile: "{", routing.DispatchFile: "{"}, want: "[a:one b:spare]"},
		"retired since":  {since: map[string]string{routing.IndexFile: fmt.Sprintf(index, "two", `"one", "spare"`)}, want: "[a:two]"},
		"all retired":    {since: map[string]string{routing.IndexFile: fmt.Sprintf(index, "one", `"one", "spare"`)}, want: "retired"},
		"uninstalled":    {since: map[string]string{"fleet.json": fmt.Sprintf(settings, "not-installed")}, want: "[a:one]"},
		"member dropped": {tamper: func(t *task.Task) { t.Route.Chain = t.Route.Chain[1:] }, want: "[b:spare]"},
		"other model":    {tamper: func(t *task.Task) { t.Route.Chain[0].Model = "two" }, want: "bad-route"},
		"bypass":         {tamper: func(t *task.Task) { t.Route.Chain[0].Permissions = model.Bypass }, want: "bad-route"},
		"became a scout": {tamper: func(t *task.Task) { t.Kind = task.Scout }, want: "bad-route"},
		"no such rule":   {tamper: func(t *task.Task) { t.Route.Rule = 3 }, want: "bad-route"},
		"no chain":       {tamper: func(t *task.Task) { t.Route.Chain = nil }, want: "bad-route"},
		"not clear":      {tamper: func(t *task.Task) { t.Route.Status = task.Escalate }, want: "escalate"},
		"other home's":   {tamper: func(t *task.Task) { t.Route.Generation = "0123456789abcdef" }, want: "unknown-generation"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			job, _ := task.New(task.Spec{Brief: "x"})
			if err := first(t, dir).Route(t.Context(), job); err != nil {
				t.Fatal(err)
			}
			if c.tamper != nil {
				c.tamper(job)
			}
			for range 2 { // a route that has been checked can be piped on and checked again
				var got string
				if err := router(t, dir, c.since).Check(t.Context(), job); err != nil {
					got = string(fault.From(err).Code)
				} else {
					got = fmt.Sprint(job.Route.Chain)
				}
				if got != c.want {
					t.Fatalf("got %s, want %s; skipped %v", got, c.want, job.Route.Skipped)
				}
			}
		})
	}
}

func first(t *testing.T, dir string) *Router {
	return router(t, dir, map[string]string{
		routing.IndexFile: fmt.Sprintf(index, "one", ""), routing.DispatchFile: rules, "fleet.json": fmt.Sprintf(settings, "true"),
	})
}

func TestFailingPredicateRefuses(t *testing.T) {
	job, _ := task.New(task.Spec{Brief: "bad"})
	if err := first(t, t.TempDir()).Route(t.Context(), job); !fault.Is(err, fault.BadJQ) || !strings.HasPrefix(err.Error(), "rule 2: ") {
		t.Errorf("got %v", err)
	}
}
