package cli

import (
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// Terms are the flags that spell out what a task asks for.
type Terms struct {
	Brief   string   `help:"What the work is meant to do." placeholder:"TEXT"`
	Check   []string `help:"A command that must succeed; repeatable." placeholder:"CMD" sep:"none"`
	Claim   []string `help:"A statement that the auditor must find true; repeatable." placeholder:"TEXT" sep:"none"`
	Protect []string `help:"A glob of files that must not be changed or deleted; repeatable." placeholder:"GLOB" sep:"none"`
}

// Spec returns the terms as a task's fields. Those that were not given are zero.
func (t Terms) Spec() (task.Spec, error) {
	spec := task.Spec{Brief: t.Brief, Protect: t.Protect}
	if slices.ContainsFunc(slices.Concat(t.Check, t.Claim, t.Protect), func(s string) bool { return strings.TrimSpace(s) == "" }) {
		return spec, fault.Refuse(fault.Usage, "a --check, --claim or --protect is empty, so it could never fail; fill it in or leave it out")
	}
	for _, command := range t.Check {
		spec.DoneWhen = append(spec.DoneWhen, task.Clause{Run: command})
	}
	for _, claim := range t.Claim {
		spec.DoneWhen = append(spec.DoneWhen, task.ParseClause(claim))
	}
	return spec, nil
}
