package steer

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"fleetkit/lib/ask"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

var (
	// fixedKeys say where a run is, so they never change.
	fixedKeys = []string{"repo", "base", "lane"}

	// shapingKeys say what a run is built on and which steps it takes, so they change only until it begins.
	shapingKeys = []string{"kind", "needs", "design", "loop"}
)

// checkKey says why a key of a stored task cannot take its value from another, or returns nil.
func checkKey(stored, from *task.Task, key string) error {
	if slices.Contains(fixedKeys, key) {
		return errors.New("a run stays where it was made")
	}
	sameTitle := func(a, b task.Milestone) bool { return a.Title == b.Title }
	otherMilestones := key == "milestones" && !slices.EqualFunc(stored.Milestones, from.Milestones, sameTitle)
	if (slices.Contains(shapingKeys, key) || otherMilestones) && hasBegun(stored.Run) {
		return errors.New("the run has begun")
	}
	return nil
}

func hasBegun(r *task.Run) bool {
	_, err := os.Lstat(r.Worktree)
	return r.Supervised || r.Prepared || err == nil
}

// check holds an edited task to all that spawn asks of a new one.
func (e Editor) check(ctx context.Context, stored *task.Task, edit task.Edit) (c change, err error) {
	t := stored.Clone()
	c = change{edit: edit, edited: t}
	if err := t.Edit(edit); err != nil {
		return c, err
	}
	edits := func(keys ...string) bool {
		return slices.ContainsFunc(edit.Keys, func(key string) bool { return slices.Contains(keys, key) })
	}
	if t.Run.Setups != stored.Run.Setups {
		if err := e.Copies.Check(t, e.Notice); err != nil {
			return c, err
		}
	}
	if edits("needs") {
		if err := e.checkNeeds(t); err != nil {
			return c, err
		}
	}
	if edits(task.RoutingKeys...) {
		c.route, err = e.route(ctx, t, edit.From)
		if err != nil {
			return c, err
		}
		t.Route = c.route
	}
	if c.route != nil || edits("budget") {
		err = ask.CheckRoute(e.Store.Home, t.Run.Mode, t.Budget, t.Route)
	}
	if relaunches(stored.Run, c.route != nil, edits("budget")) {
		c.events = append(c.events, lifecycle.Relaunch{Route: t.Route})
	}
	return c, err
}

// route routes an edited task, or checks the route that dispatch-resolve has just given it.
func (e Editor) route(ctx context.Context, edited, from *task.Task) (*task.Route, error) {
	t := edited.Submitted()
	if from.Route == nil || from.Run != nil {
		err := e.Router.Route(ctx, t)
		return t.Route, err
	}
	t.Route = from.Route
	return t.Route, e.Router.Check(ctx, t)
}

// checkNeeds refuses needs that name no run, or that lead back to the task.
func (e Editor) checkNeeds(t *task.Task) error {
	seen := map[string]bool{}
	var visit func(path, needs []string) error
	visit = func(path, needs []string) error {
		for _, id := range needs {
			path := append(slices.Clip(path), id)
			if id == t.ID {
				return fault.Refuse(fault.Cycle, "its needs go in a circle: %s; take one of them out", strings.Join(path, " -> "))
			}
			if seen[id] {
				continue
			}
			seen[id] = true
			need, err := e.Store.Load(id)
			if err == nil {
				err = visit(path, need.Needs)
			} else if fault.Is(err, fault.NoSuchRun) && slices.Contains(t.Needs, id) {
				err = fault.Refuse(fault.UnknownNeed, "it needs %q, which has no run; spawn that task first", id)
			}
			if err != nil && !fault.Is(err, fault.NoSuchRun) {
				return err
			}
		}
		return nil
	}
	return visit([]string{t.ID}, t.Needs)
}
