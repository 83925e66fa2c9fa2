package escalation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"fleetkit/lib/task"
)

// Choice is how an approved task is routed. The zero value takes the rule that was found for it, or
// the default if none was.
type Choice struct {
	Rule    int  `help:"For an escalated task: start it by rule N, counting from 1." placeholder:"N" xor:"choice"`
	Default bool `help:"For an escalated task: start it as if there were no prose rules." xor:"choice"`
}

// Approve has spawn start an escalated task as it was asked to, and then the tasks that need it. It returns
// what spawn wrote. If the task itself gets no run, they all stay stored.
func (e *Escalation) Approve(ctx context.Context, choice Choice) ([]*task.Task, error) {
	t, flags := e.approved(choice)
	spawned, err := e.spawn(ctx, e.home, []*task.Task{t}, flags...)
	if err != nil || spawned[0].Run == nil {
		return spawned, err
	}

	// The approval is not theirs, so they are routed like any other task. Those that were submitted
	// together go to one spawn, which puts them in the order of their needs.
	waiting, err := dependentsOf(e.home, t.ID)
	for len(waiting) > 0 {
		first := waiting[0]
		var together []*task.Task
		for len(waiting) > 0 && waiting[0].Dir == first.Dir && slices.Equal(waiting[0].Flags, first.Flags) {
			together = append(together, waiting[0].Task)
			waiting = waiting[1:]
		}
		more, failure := first.spawn(ctx, e.home, together)
		spawned = append(spawned, more...)
		err = errors.Join(err, failure)
	}
	return spawned, err
}

// approved returns the task for spawn, and the flags that route it.
func (e *Escalation) approved(choice Choice) (*task.Task, []string) {
	t := e.Task.Submitted()
	switch {
	case choice.Rule != 0:
		return t, []string{"--approve", "--rule=" + strconv.Itoa(choice.Rule)}
	case choice.Default, e.Task.Route.Rule == 0:
		return t, []string{"--approve", "--default"}
	}

	// The stored route names its generation, so the rule is the one that the person has read of,
	// however the file has been edited since.
	route := *e.Task.Route
	route.Status = task.Clear
	route.Reason = fmt.Sprintf("a person approved rule %d", route.Rule)
	t.Route = &route
	return t, []string{"--approve"}
}
