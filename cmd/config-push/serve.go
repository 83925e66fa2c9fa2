package main

import (
	"context"
	"os"

	"fleetkit/lib/cli"
	"fleetkit/lib/lane"
)

// serveCmd is the far end of every call to a lane.
type serveCmd struct{}

func (serveCmd) Run(ctx context.Context) error {
	return lane.Serve(ctx, cli.Version, os.Stdin, os.Stdout)
}
