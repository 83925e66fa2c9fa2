package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
	"fleetkit/lib/view/terminal"
	"fleetkit/lib/workspace"
)

type diff struct {
	cli.Selection
	Stat      bool `help:"Show only how many lines of each file have changed."`
	Pager     bool `help:"On a terminal, use the pager that git diff would." default:"true" negatable:""`
	Discarded int  `help:"Show instead the Nth piece of work that the run's ladder has discarded, counting from 1." placeholder:"N"`
}

func (*diff) Help() string {
	return `It is the patch from the run's base to its files as they are now, committed or not.

Examples:

  control diff fix-login
  control diff --stat --standing approved
  control diff fix-login | git apply --check`
}

func (c *diff) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	screen := terminal.Measure(os.Stdout)
	if cli.IsTerminal(os.Stdout) {
		app.Redirect(c.forTerminal(app, screen))
	}
	read := func(repo git.Repo, from, to string) (string, error) {
		if c.Stat {
			return repo.Stat(from, to, screen.Width, 0)
		}
		return repo.Diff(from, to)
	}
	for t := range app.Select(ctx, c.Selection) {
		patch, err := c.patchOf(app.Store(), t, read)
		if err != nil {
			app.Report(fmt.Errorf("%s: %w", t.ID, err))
			continue
		}
		if len(c.IDs) != 1 {
			fmt.Fprintf(app, "==> %s <==\n", t.ID)
		}
		fmt.Fprint(app, patch)
	}
	return nil
}

// forTerminal goes by git's settings in the present directory. Those of a run's repository may be an agent's.
func (c *diff) forTerminal(app *cli.App, screen terminal.Screen) io.WriteCloser {
	here := git.At(".")
	pager := &cli.Pager{}
	if c.Pager {
		pager = app.NewPager(here.Pager())
	}
	return &terminal.Patch{Out: pager, Colour: screen.Colour && here.ColoursDiffs(), Stat: c.Stat}
}

func (c *diff) patchOf(store runs.Store, t *task.Task, read git.Reading) (string, error) {
	if err := workspace.CheckPlace(store, t); err != nil {
		return "", err
	}
	r := t.Run
	switch n := c.Discarded; {
	case n < 0 || n > len(r.Discarded):
		return "", fault.Refuse(fault.Usage, "--discarded is %d, but it has discarded the work of %s; run.discarded in control status lists them", n, view.Count(len(r.Discarded), "rung"))
	case n > 0:
		work := r.Discarded[n-1]
		return read(git.At(r.Repo), work.BaseCommit, work.Commit)
	case !r.Prepared || !workspace.Exists(r):
		return read(git.At(r.Repo), r.BaseCommit, cmp.Or(r.Commit, r.BaseCommit))
	}
	w, err := workspace.Open(store, t)
	if err != nil {
		return "", err
	}
	return w.Diff(read)
}
