package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/land/line"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Waiting lists the runs in every landing queue of a home, each queue in its order.
func Waiting(q queue.Queue) ([]*task.Task, error) {
	lines, err := line.All(q.Store)
	var all []*task.Task
	for _, in := range lines {
		entries, listErr := in.Entries()
		err = errors.Join(err, listErr)
		var state progress
		if in.Led() {
			_, _ = in.Load(progressFile, &state) // Without it, all are shown as waiting.
		}
		place := 0
		for _, e := range entries {
			t, err := recordOf(q.Store, in, e)
			if err != nil || !in.Wanted(e) {
				continue
			}

			// A command's entry for rejected work stays until the leader next reads the queue.
			if t.Standing() == task.StandingRejected && !e.Revert {
				continue
			}
			place++
			t.InLine = &task.InLine{Into: e.Branch, Place: place, Revert: e.Revert}
			t.InLine.State, t.InLine.Why = describe(e, entries, state)
			all = append(all, t)
		}
	}
	return all, err
}

func describe(e *line.Entry, entries []*line.Entry, state progress) (task.LineState, string) {
	isAhead := func(other *line.Entry) bool { return other.ID == e.Behind }
	switch {
	case e.Away && len(e.Claims) > 0:
		return task.Reworking, "its worker settles a conflict in " + strings.Join(e.Claims, ", ")
	case e.Away:
		return task.Reworking, "its worker mends the checks that it broke"
	case e.Answer != nil:
		return task.Refused, e.Answer.Error.Message
	case slices.ContainsFunc(entries, isAhead):
		return task.WaitsInLine, "it lands after " + e.Behind
	case slices.Contains(state.Checking, e.ID):
		return task.Checking, fmt.Sprintf("being checked in a batch of %d", len(state.Checking))
	}
	return task.WaitsInLine, state.Waits
}

// Rehearsal says what would land, if the runs were given in that order and all the checks passed. It
// runs no check, and changes no branch and no record.
type Rehearsal struct {
	Queue queue.Queue

	stacks map[rehearsed]*stack
	dirs   []string
}

type rehearsed struct {
	repo, branch string
	push         bool
}

// Add puts a run on top of those before it, or returns the error with which its landing would end.
// load reads the records of its dependencies.
func (r *Rehearsal) Add(ctx context.Context, t *task.Task, o Options, load func(id string) (*task.Task, error)) error {
	if due, err := Due(t); err != nil || !due {
		return err
	}
	e, err := entryFor(t, o, load)
	if err != nil {
		return err
	}
	for _, id := range e.Needs {
		if !r.has(id) {
			return errNeedUnlanded(id)
		}
	}
	s, err := r.stackFor(ctx, e)
	if err != nil {
		return err
	}

	e.Terms.Sign = false
	err = s.add(member{e, t})
	if conflict, ok := errors.AsType[*git.Conflict](err); ok && !fault.Is(err, fault.Conflict) {
		return fault.Fail(fault.Conflict, "would have a %w, with %s; control land --rework would give it back to the worker", conflict, r.rivals(s, e, conflict))
	} else if err != nil {
		return err
	}
	t.InLine = &task.InLine{Into: e.Branch, Place: len(s.steps), State: task.WouldLand}
	return nil
}

func (r *Rehearsal) has(id string) bool {
	for _, s := range r.stacks {
		if slices.Contains(s.ids(), id) {
			return true
		}
	}
	return false
}

// rivals names those in a stack that change the files of a conflict, or else the branch.
func (r *Rehearsal) rivals(s *stack, e *line.Entry, conflict *git.Conflict) string {
	var ids []string
	for _, other := range s.steps {
		if files, _ := s.touches(other.task.Run.BaseCommit, other.Work, conflict.Files); len(files) > 0 {
			ids = append(ids, other.ID)
		}
	}
	if len(ids) == 0 {
		return e.Branch
	}
	return strings.Join(ids, " and ")
}

func (r *Rehearsal) stackFor(ctx context.Context, e *line.Entry) (*stack, error) {
	key := rehearsed{e.Repo, e.Branch, e.Terms.Push}
	if s := r.stacks[key]; s != nil {
		return s, nil
	}
	b := &branch{repo: git.At(e.Repo), name: e.Branch}

	// Only a fetch needs the lock, and a batch that is being checked may hold that for long.
	if e.Terms.Push {
		var err error
		if b, err = openBranch(ctx, r.Queue, line.Line{}, e); err != nil {
			return nil, err
		}
		defer b.close()
	}
	tip, err := b.tip(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "fleetkit-dry-run")
	if err != nil {
		return nil, err
	}
	r.dirs = append(r.dirs, dir)
	if r.stacks == nil {
		r.stacks = map[rehearsed]*stack{}
	}
	r.stacks[key] = newStack(git.At(e.Repo), tip, dir+"/clone")
	return r.stacks[key], nil
}

// Close deletes the rehearsal's clones.
func (r *Rehearsal) Close() {
	for _, dir := range r.dirs {
		_ = disk.RemoveAll(dir) // They are among the system's temporary files.
	}
}
