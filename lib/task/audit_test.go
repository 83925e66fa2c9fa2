package task

import "testing"

func TestVerdictIsBoundToWhatWasJudged(t *testing.T) {
	for name, c := range map[string]struct {
		kind   Kind
		change func(*Task)
		want   Verdict
	}{
		"nothing":          {Ship, func(*Task) {}, Approved},
		"another answer":   {Ship, func(t *Task) { t.Run.Answer = "other" }, Approved},
		"another budget":   {Ship, func(t *Task) { t.Budget.Tokens = 1 }, Approved},
		"another commit":   {Ship, func(t *Task) { t.Run.Commit = "def" }, ""},
		"another brief":    {Ship, func(t *Task) { t.Brief = "other" }, ""},
		"another contract": {Ship, func(t *Task) { t.DoneWhen = Contract{{Run: "true"}} }, ""},
		"another protect":  {Ship, func(t *Task) { t.Protect = []string{"x"} }, ""},
		"the same report":  {Scout, func(*Task) {}, Approved},
		"another report":   {Scout, func(t *Task) { t.Run.Answer = "other" }, ""},
	} {
		subject := &Task{Spec: Spec{Brief: "b", Kind: c.kind}, Stages: Stages{Run: &Run{Commit: "abc", Answer: "first"}}}
		subject.Audit = &Audit{Verdict: Approved, Subject: subject.Subject()}
		c.change(subject)
		if subject.Verdict() != c.want {
			t.Errorf("after %s the verdict is %q, want %q", name, subject.Verdict(), c.want)
		}
	}
}
