package main

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// extras is the flags that add to each task, or fill in what it leaves out.
type extras struct {
	Check   []string `help:"Add a command that must succeed; repeatable." placeholder:"CMD" sep:"none"`
	Protect []string `help:"Add a glob of files that must not be changed or deleted; repeatable." placeholder:"GLOB" sep:"none"`
	Copy    []string `help:"Add ignored files to copy into each fresh checkout; repeatable." placeholder:"PATH" sep:"none"`
	Label   []string `help:"Add a label, by which runs can be selected; repeatable." placeholder:"LABEL"`
	Setup   *string  `help:"The command to run in each fresh checkout, for tasks that have none." placeholder:"CMD"`
	Use     []string `help:"The model, for tasks that choose none; repeat it for fallbacks." placeholder:"PROFILE" sep:"none" xor:"models"`
	Ladder  []string `help:"A rung, for tasks that choose no model; repeat it, the cheapest first. Work that is disapproved goes to the next." placeholder:"PROFILE" sep:"none" xor:"models"`
}

// extraFlags are applied before a task is sent to a lane, so they do not go with it.
var extraFlags = []string{"check", "protect", "copy", "label", "setup", "use", "ladder"}

func (c extras) parse() (task.Extras, error) {
	e := task.Extras{Checks: c.Check, Protect: c.Protect, Copy: c.Copy, Labels: c.Label}
	values := slices.Concat(c.Check, c.Protect, c.Copy, c.Label, c.Use, c.Ladder)
	if c.Setup != nil {
		e.Setup = *c.Setup
		values = append(values, e.Setup)
	}
	if slices.ContainsFunc(values, func(value string) bool { return strings.TrimSpace(value) == "" }) {
		return e, fault.Refuse(fault.Usage, "a --check, --protect, --copy, --label, --setup, --use or --ladder is empty; fill it in or leave it out")
	}
	chain, err := routing.ParseChain(c.Use)
	if err != nil {
		return e, fmt.Errorf("--use: %w", err)
	}
	e.Use = chain
	e.Ladder, err = routing.ParseChain(c.Ladder)
	if err := cmp.Or(err, model.LadderOf(e.Ladder).Validate()); err != nil {
		return e, fault.Refuse(fault.Usage, "--ladder: %w", err)
	}
	return e, nil
}

// extended yields the tasks with the extras, and says what in each is not applied.
func extended(app *cli.App, tasks iter.Seq[*task.Task], e task.Extras) iter.Seq[*task.Task] {
	return func(yield func(*task.Task) bool) {
		for t := range tasks {
			own, err := t.Extend(e)
			_ = t.Admit() // The notices need its id. A refusal is reported where the task is launched.
			for _, key := range own {
				app.Notice("%s: --%s is not applied, since the task makes its own choice", t.ID, key)
			}
			for _, notice := range t.Notices() {
				app.Notice("%s: %s", t.ID, notice)
			}
			if err != nil {
				app.Emit(t, err)
			} else if !yield(t) {
				return
			}
		}
	}
}
