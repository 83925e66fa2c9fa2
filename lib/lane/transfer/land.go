package transfer

import (
	"context"
	"errors"
	"fmt"

	"fleetkit/lib/land"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// Land fetches a mapped run's work, lands it here, and tells the lane. After a failure at
// any step it can be run again: an earlier landing is recognised.
func Land(ctx context.Context, lanes lane.Set, lander *land.Lander, p *remote.Pointer, t *task.Task, o land.Options) (*task.Task, error) {
	l, here, err := bringHere(ctx, lanes, p, t)
	if err != nil || here == nil {
		return t, err
	}
	sendBack := func(m task.Message) (*task.Task, error) {
		if err := sendCommit(ctx, l, p.Mapping.Repo, t.Run.Repo, m.Merge, []string{t.Run.Commit}); err != nil {
			return nil, err
		}
		if err := l.Ask(ctx, m, t, "config-push", "lane", "rework", t.ID); err != nil {
			return nil, err
		}
		return t, p.Restore(t)
	}
	after, err := lander.LandFrom(ctx, land.Lane{Load: loader(ctx, l), SendBack: sendBack}, here, o)
	if err != nil || !after.IsLanded() {
		return t, err
	}
	return t, tell(ctx, l, t, after.Landed)
}

// Rehearse adds a mapped run to a dry run.
func Rehearse(ctx context.Context, lanes lane.Set, r *land.Rehearsal, p *remote.Pointer, t *task.Task, o land.Options) error {
	l, here, err := bringHere(ctx, lanes, p, t)
	if err != nil || here == nil {
		return err
	}
	err = r.Add(ctx, here, o, loader(ctx, l))
	t.InLine = here.InLine
	return err
}

// Revert undoes the landing of a mapped run here, and tells the lane.
func Revert(ctx context.Context, lanes lane.Set, lander *land.Lander, p *remote.Pointer, t *task.Task, o land.Options) (*task.Task, error) {
	l, err := p.Lane(lanes)
	if err != nil {
		return t, err
	}
	after, err := lander.Revert(ctx, inRepoHere(p, t), true, o)
	if err != nil {
		return t, err
	}
	return t, tell(ctx, l, t, after.Landed)
}

// bringHere fetches the work of a run, and returns no record if there is nothing to land.
func bringHere(ctx context.Context, lanes lane.Set, p *remote.Pointer, t *task.Task) (*lane.Lane, *task.Task, error) {
	if due, err := land.Due(t); err != nil || !due {
		return nil, nil, err
	}
	l, err := p.Lane(lanes)
	if err != nil {
		return nil, nil, err
	}
	return l, inRepoHere(p, t), Fetch(ctx, lanes, p, t)
}

func inRepoHere(p *remote.Pointer, t *task.Task) *task.Task {
	here, run := *t, *t.Run
	run.Repo = p.Mapping.Repo
	here.Run = &run
	return &here
}

func loader(ctx context.Context, l *lane.Lane) func(id string) (*task.Task, error) {
	return func(id string) (*task.Task, error) { return remote.Record(ctx, l, id) }
}

func tell(ctx context.Context, l *lane.Lane, t *task.Task, landed *task.Landed) error {
	t.Landed = landed
	t.Describe()
	if err := l.Ask(ctx, landed, nil, "config-push", "lane", "landed", t.ID); err != nil {
		return fmt.Errorf("is %s, but its lane has yet to hear of it: %w", t.Standing(), err)
	}
	return nil
}

// Audit has the lane audit a run, once the worker has finished.
func Audit(ctx context.Context, lanes lane.Set, p *remote.Pointer, checksOnly bool) (*task.Task, error) {
	l, err := p.Lane(lanes)
	if err != nil {
		return nil, err
	}
	t := new(task.Task)
	if err := l.Ask(ctx, nil, t, "audit-run", fmt.Sprint("--checks-only=", checksOnly), p.Task.ID); err != nil {
		return nil, err
	} else if t.Error != nil {
		return t, errors.Join(t.Error, p.Restore(t))
	}
	return t, p.Restore(t)
}
