package transfer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/land"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Land fetches a mapped run's work, lands it here, and tells the lane. After a failure at
// any step it can be run again: an earlier landing is recognised.
func Land(ctx context.Context, lanes lane.Set, p *remote.Pointer, t *task.Task, o land.Options) (*task.Task, error) {
	if t.IsLanded() {
		return t, nil
	}
	l, err := p.Lane(lanes)
	if err != nil {
		return t, err
	}
	if t.Verdict() == task.Approved && t.Kind != task.Scout {
		if err := Fetch(ctx, lanes, p, t); err != nil {
			return t, err
		}
	}
	// Landing works on stored records, so copies of them get a home of their own for the while.
	copies, err := home.Find(lanes.Home.State("remote", "landing", t.ID))
	if err != nil {
		return t, err
	}
	lock, err := disk.Acquire(ctx, filepath.Dir(copies.Dir)+".lock")
	if err != nil {
		return t, err
	}
	defer lock.Release()
	defer os.RemoveAll(copies.Dir)
	store := runs.Store{Home: copies}
	if err := mirror(ctx, l, store, t, p.Mapping.Repo); err != nil {
		return t, err
	}
	o.SendBack = func(m task.Message) (*task.Task, error) {
		if err := sendCommit(ctx, l, p.Mapping.Repo, t.Run.Repo, m.Merge, []string{t.Run.Commit}); err != nil {
			return nil, err
		}
		if err := l.Ask(ctx, m, t, "config-push", "lane", "rework", t.ID); err != nil {
			return nil, err
		}
		return t, p.Restore(t)
	}
	after, err := land.Land(ctx, queue.Queue{Store: store}, t.ID, o)
	if err != nil || !after.IsLanded() {
		return t, err
	}
	t.Landed = after.Landed
	t.Landed.Fetched = true
	if err := l.Ask(ctx, t.Landed, nil, "config-push", "lane", "landed", t.ID); err != nil {
		return t, fmt.Errorf("has landed, but its lane has yet to hear of it: %w", err)
	}
	return t, nil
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

// mirror copies a record, and as much of those that it needs as decides whether it may land.
func mirror(ctx context.Context, l *lane.Lane, store runs.Store, t *task.Task, repo string) error {
	copied, run := *t, *t.Run
	copied.Run, run.Repo = &run, repo
	for _, id := range t.Needs {
		need, err := remote.Record(ctx, l, id)
		if err == nil {
			if need.Kind != task.Scout {
				need.Needs = nil
			}
			err = mirror(ctx, l, store, need, repo)
		}
		if err != nil {
			return fmt.Errorf("it needs %s: %w", id, err)
		}
	}
	return store.Copy(&copied)
}
