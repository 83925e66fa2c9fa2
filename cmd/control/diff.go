package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
	"fleetkit/lib/workspace"
)

type diff struct {
	cli.Selection
	Discarded int `help:"Show instead the Nth piece of work that the run's ladder has discarded, counting from 1." placeholder:"N"`
}

func (*diff) Help() string {
	return `It is the patch from the run's base to its files as they are now, committed or not.

Examples:

  control diff fix-login | less
  control diff fix-login | git apply --stat`
}

func (c *diff) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	for t := range app.Select(ctx, c.Selection) {
		patch, err := c.patchOf(app.Store(), t)
		if err != nil {
			app.Report(fmt.Errorf("%s: %w", t.ID, err))
			continue
		}
		if len(c.IDs) != 1 {
			fmt.Fprintf(app, "==> %s <==\n", t.ID)
		}
		if cli.IsTerminal(os.Stdout) {
			patch = cli.Plain(patch)
		}
		fmt.Fprint(app, patch)
	}
	return nil
}

func (c *diff) patchOf(store runs.Store, t *task.Task) (string, error) {
	if err := workspace.CheckPlace(store, t); err != nil {
		return "", err
	}
	if c.Discarded != 0 {
		return discardedPatch(t.Run, c.Discarded)
	}
	if r := t.Run; !r.Prepared || !workspace.Exists(r) {
		return git.At(r.Repo).Diff(r.BaseCommit, cmp.Or(r.Commit, r.BaseCommit))
	}
	w, err := workspace.Open(store, t)
	if err != nil {
		return "", err
	}
	return w.Diff()
}

func discardedPatch(r *task.Run, n int) (string, error) {
	if n < 1 || n > len(r.Discarded) {
		return "", fault.Refuse(fault.Usage, "--discarded is %d, but it has discarded the work of %s; run.discarded in control status lists them", n, view.Count(len(r.Discarded), "rung"))
	}
	work := r.Discarded[n-1]
	return git.At(r.Repo).Diff(work.BaseCommit, work.Commit)
}
