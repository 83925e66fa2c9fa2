package main

import (
	"context"
	"fmt"
	"slices"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/review"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

type reviewing struct {
	cli.Selection
	live
}

func (*reviewing) Help() string {
	return `It shows one task at a time, the most urgent first, with the keys that act on it. Without a terminal it prints them all as Markdown.

Examples:

  control review
  control review --label night
  control review | mail -s "The night's work" me@example.com`
}

func (c *reviewing) Run(ctx context.Context, app *cli.App, flags *cli.Globals) error {
	app.NotAStage()
	if flags.JQ != "" {
		return fault.Refuse(fault.Usage, "a review is text, which --jq cannot filter; use control status --short")
	}
	screen := c.screen(ctx, app)
	screen.Narrow = func(f *view.Fleet) *view.Fleet { return c.narrow(app, f) }
	screen.SurveyLanes()
	all := screen.Source.Fleet()
	if err := c.checkIDs(all); err != nil {
		return err
	}
	if !app.ForPerson() {
		fmt.Fprint(app, screen.Desk.Digest(screen.Narrow(all), all))
		return nil
	}
	if len(screen.Narrow(all).Needs) > 0 {
		c.followLanes(ctx, app, screen.Source)
		if err := screen.Review(ctx); err != nil {
			return err
		}
	}
	all = screen.Source.Fleet()
	for _, trouble := range review.Troubles(all) {
		app.Notice("%s", trouble)
	}
	fmt.Fprintln(app, review.Headline(screen.Narrow(all), all)+".")
	return nil
}

// narrow keeps the runs that are selected, and the escalated tasks that are named.
func (c *reviewing) narrow(app *cli.App, f *view.Fleet) *view.Fleet {
	if !c.Narrows() {
		return f
	}
	named := func(id string) bool { return slices.Contains(c.IDs, id) }
	some := f.Only(func(t *task.Task) bool { return (len(c.IDs) == 0 || named(t.ID)) && app.Matches(c.Selection, t) })
	for _, need := range f.Needs {
		if need.Key == "" && named(need.ID) {
			some.Needs = append(some.Needs, need)
		}
	}
	return some
}

func (c *reviewing) checkIDs(f *view.Fleet) error {
	for _, id := range c.IDs {
		isRun := slices.ContainsFunc(f.Runs, func(r *view.Run) bool { return r.ID == id })
		isNeed := slices.ContainsFunc(f.Needs, func(n view.Need) bool { return n.ID == id })
		if !isRun && !isNeed {
			return fault.Refuse(fault.NoSuchRun, "there is no task %q in %s; control status lists them", id, f.Home)
		}
	}
	return nil
}
