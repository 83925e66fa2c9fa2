package steer

import (
	"context"
	"errors"
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/ledger"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// Editor changes the tasks of stored runs, and keeps their work. It checks an edit in full before
// it stores it, so a refusal changes nothing.
type Editor struct {
	Store  queue.Queue
	Router *dispatch.Router
	Copies *checkout.CopyCheck
	Notice func(format string, args ...any)
	Caller task.Caller
	DryRun bool
}

// Amend gives a run those fields that are written in with. It starts nothing, and the worker hears of
// new terms with its next rework. The task keeps its identity, so the first pipeline still resumes it.
func (e Editor) Amend(ctx context.Context, id string, with *task.Task) (*task.Task, error) {
	plan := func(stored *task.Task) (change, error) {
		if stored.IsLanded() {
			return change{}, fault.Refuse(fault.Landed, "has landed, so its terms can no longer change; spawn a new task")
		}
		edit := task.Edit{From: with, Project: stored.Run.Project}
		for _, key := range stored.Differences(with) {
			switch refusal := checkKey(stored, with, key); {
			case !with.Has(key), key == "brief" && with.Brief == "":
			case refusal != nil:
				e.Notice("%s: its %s is left as it is: %v", id, key, refusal)
			default:
				edit.Keys = append(edit.Keys, key)
			}
		}
		return e.check(ctx, stored, edit)
	}
	t, err := e.store(id, plan)
	if err != nil {
		return nil, err
	}
	if _, err := e.Store.Advance(); err != nil {
		return t, queue.Stalled{Err: err}
	}
	return t, nil
}

// Update makes a run's task the edited one, and lets the run go on with it. One that has given up is
// restarted by retry. The caller is to advance the queue.
func (e Editor) Update(ctx context.Context, edited *task.Task, project *task.Project, retry lifecycle.Retry) (*task.Task, error) {
	plan := func(stored *task.Task) (change, error) {
		edit := task.Edit{From: edited, Keys: stored.Differences(edited), Project: project}

		// A task that is as it was spawned does not undo what was amended since.
		if edited.Identity() == stored.Run.Identity && edited.Identity() != stored.Identity() {
			e.Notice("%s: is as it was spawned, so what was amended since stays; control amend undoes that", stored.ID)
			edit.Keys = slices.DeleteFunc(edit.Keys, func(key string) bool { return !slices.Contains(task.LenientKeys, key) })
		}
		for _, key := range edit.Keys {
			if refusal := checkKey(stored, edited, key); refusal != nil {
				return change{}, fault.Refuse(fault.IDTaken, "its %s cannot be updated: %w; undo that edit, or pass --again for a new run", key, refusal)
			}
		}
		c, err := e.check(ctx, stored, edit)
		if err != nil {
			return c, err
		}
		c.isUpdate = true
		c.events = append(c.events, goOn(stored, c.edited, retry)...)
		return c, nil
	}
	return e.store(edited.ID, plan)
}

// change is an edit that has been checked, and all that is stored with it.
type change struct {
	edit     task.Edit
	edited   *task.Task  // as it will then be
	route    *task.Route // if it is routed anew
	isUpdate bool
	events   []lifecycle.Event
}

var errMoved = errors.New("the run has moved since it was read")

// store plans a change for a run as it stands, and stores it in one write. If the run moves
// meanwhile, it plans again.
func (e Editor) store(id string, plan func(stored *task.Task) (change, error)) (*task.Task, error) {
	for {
		seen, err := e.Store.Load(id)
		if err != nil {
			return nil, err
		}
		if err := e.Caller.Permit("amend", seen); err != nil {
			return nil, err
		}
		c, err := plan(seen)
		if err != nil {
			return nil, err
		}
		c.edit.By = e.Caller
		if e.DryRun {
			return c.edited, nil
		}
		if err := e.saveEnv(id, c); err != nil {
			return nil, err
		}
		revise := lifecycle.Revise{NewTerms: c.edited.Revision() != seen.Revision()}
		t, err := e.Store.Record(id, c.writeOver(seen), append(c.events, revise)...)
		if errors.Is(err, errMoved) {
			continue
		}
		if err == nil && c.route != nil {
			err = ledger.Append(e.Store.Home, ledger.Routed(t))
		}
		return t, err
	}
}

// saveEnv gives a run that is restarted today's environment, as spawn --retry does.
func (e Editor) saveEnv(id string, c change) error {
	for _, event := range c.events {
		if _, restarts := event.(lifecycle.Retry); restarts {
			return e.Store.SaveEnv(id)
		}
	}
	return nil
}

// writeOver returns the step that makes the change in a record, if that is still as it was seen.
func (c change) writeOver(seen *task.Task) func(*task.Task) error {
	return func(t *task.Task) error {
		if t.Standing() != seen.Standing() || t.Run.Supervised != seen.Run.Supervised || t.Identity() != seen.Identity() {
			return errMoved
		}
		if c.route != nil && !relaunches(seen.Run, true, false) {
			t.Reroute(c.route)
		}

		// A run is known by the task that it was last given. Its own record, piped back in, is not one.
		if from := c.edit.From; c.isUpdate && from.Run == nil {
			t.Run.Identity = from.Identity()
			t.TakeFromFile(from)
		}
		if c.isUpdate && loopGoesOn(seen, c.edited) {
			t.Run.Loop.Stopped = ""
		}
		return t.Edit(c.edit)
	}
}
