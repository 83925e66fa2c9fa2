package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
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
		patch, err := patchOf(t.Run)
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

func patchOf(r *task.Run) (string, error) {
	if !r.Prepared || !git.IsWorktree(r.Worktree) {
		return git.At(r.Repo).Diff(r.BaseCommit, cmp.Or(r.Commit, r.BaseCommit))
	}
	worktree := git.At(r.Worktree)
	now, err := worktree.Snapshot(r.Leftovers)
	if err != nil {
		return "", err
	}
	return worktree.Diff(r.BaseCommit, now)
}
