package main

import (
	"context"

	"fleetkit/lib/cli"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/lane/transfer"
)

type fetch struct{ cli.Selection }

func (*fetch) Help() string {
	return `The branch fleet/ID appears in the repository that the lane's "repos" maps. A run of this home is passed on as it is.

Examples:

  control fetch fix-login && git diff main...fleet/fix-login
  control fetch --state finished`
}

func (c *fetch) Run(ctx context.Context, app *cli.App) error {
	for t := range app.SelectHere(ctx, c.Selection, cli.Always) {
		p, err := remote.Find(app.Home, t.ID)
		if p != nil {
			err = transfer.Fetch(ctx, app.Lanes(), p, t)
		}
		app.Emit(t, err)
	}
	return nil
}
