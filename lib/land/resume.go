package land

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/land/line"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Recover finishes or undoes the landings that were cut short in a home, where no leader is at work.
// What a killed command had queued is handed to stored plans.
func Recover(ctx context.Context, q queue.Queue, notice func(string, ...any)) error {
	lines, err := line.All(q.Store)
	for _, in := range lines {
		err = errors.Join(err, recoverLine(ctx, q, in, notice), adoptOrphans(q, in, notice))
	}
	return err
}

// recoverLimit keeps a lock that a person has left from holding up the rest of control resume.
const recoverLimit = 30 * time.Second

func recoverLine(ctx context.Context, q queue.Queue, in line.Line, notice func(string, ...any)) error {
	lock, err := in.Lead()
	if lock == nil {
		return err
	}
	defer lock.Release()

	// With no intent, there may still be a hold on the branch of an entry.
	var cut intent
	found, err := in.Load(intentFile, &cut)
	if err != nil {
		return err
	}
	if !found {
		entries, err := in.Entries()
		if err != nil || len(entries) == 0 {
			return err
		}
		cut.Repo, cut.Branch = entries[0].Repo, entries[0].Branch
	}

	ctx, cancel := context.WithTimeout(ctx, recoverLimit)
	defer cancel()
	b, err := openBranch(ctx, q, in, &line.Entry{Repo: cut.Repo, Branch: cut.Branch})
	if err == nil {
		defer b.close()
		b.waiting = func(why string) { notice("%s", why) }
		_, err = b.recover(ctx)
	}
	if err != nil && found {
		return fmt.Errorf("a landing in %s of %s was cut short, and cannot be completed yet: %w", cut.Branch, cut.Repo, err)
	}
	return nil
}

// adoptOrphans gives a stored plan to each run that a killed command was landing. A plan lands only as
// the project file says, so any other request is named, for a person to repeat.
func adoptOrphans(q queue.Queue, in line.Line, notice func(string, ...any)) error {
	entries, err := in.Entries()
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Owner == line.Plan || in.Wanted(e) {
			continue
		}
		t := stillToLand(q.Store, e)
		switch {
		case t == nil:
		case e.Revert:
			notice("%s: its revert was cut short; run control revert %[1]s again", e.ID)
		case e.OnLane != nil, e.Branch != t.Run.Into, e.Terms != t.Project().Land, e.Whole, e.Without, t.Run.State == task.Idle:
			notice("%s: its landing in %s was cut short; run that control land again", e.ID, e.Branch)
		case t.Run.Finishing() && t.Run.Finish.Land:
		default:
			plan := task.Finish{Land: true, Rework: e.Rework, ChecksOnly: t.Audit.ChecksOnly}
			plan.Independent = t.Run.Finish != nil && t.Run.Finish.Independent
			if _, err := q.Record(e.ID, nil, lifecycle.Plan{Finish: plan}); err != nil {
				return err
			}
		}
		if err := dropOrphan(q.Store, in, e); err != nil {
			return err
		}
	}
	return nil
}

// stillToLand returns the run of an entry whose request is neither met nor out of date, or else nil.
func stillToLand(store runs.Store, e *line.Entry) *task.Task {
	t, err := recordOf(store, line.Of(store, e.Repo, e.Branch), e)
	switch {
	case err != nil, served(e, t):
		return nil
	case e.Away && !t.IsLanded() && t.Audit != nil:
		return t
	case stillValid(e, t) != nil:
		return nil
	}
	return t
}

func dropOrphan(store runs.Store, in line.Line, e *line.Entry) error {
	return errors.Join(in.Drop(e), disk.Remove(line.OwnerLock(store, e.Owner)))
}
