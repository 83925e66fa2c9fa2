package escalation

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Choice is how an approved task is routed. The zero value takes the rule that was found for it, or
// the default if none was.
type Choice struct {
	Rule    int  `help:"For an escalated task: start it by rule N, counting from 1." placeholder:"N" xor:"choice"`
	Default bool `help:"For an escalated task: start it as if there were no prose rules." xor:"choice"`
}

// Approve has spawn start an escalated task as it was asked to, and returns what spawn wrote. If that has
// an error, spawn has reported it, and a task that got no run stays stored.
func (e *Escalation) Approve(ctx context.Context, h *home.Home, choice Choice) (*task.Task, error) {
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return nil, err
	}
	t, flags := e.approved(choice)
	input, err := jsonx.Marshal(t)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, spawn, slices.Concat(e.Flags, flags, []string{"--home", h.Dir})...)
	cmd.Dir = e.Dir
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil && len(output) == 0 {
		return nil, fmt.Errorf("cannot spawn it in %s, where it was submitted: %w; spawn the task again, with --approve", e.Dir, err)
	}
	return task.Parse(jsonx.Item{At: jsonx.Start("spawn"), Text: output})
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
