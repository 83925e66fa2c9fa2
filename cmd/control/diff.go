package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/git"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

type diff struct{ cli.Selection }

func (*diff) Help() string {
	return `It is the patch from the run's base to its files as they are now, committed or not.

Examples:

  control diff fix-login | less
  control diff fix-login | git apply --stat`
}

func (c *diff) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	for t := range app.Select(ctx, c.Selection) {
		patch, err := patchOf(app.Store(), t)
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

func patchOf(store runs.Store, t *task.Task) (string, error) {
	if err := workspace.CheckPlace(store, t); err != nil {
		return "", err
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
