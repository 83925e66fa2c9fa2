package main

import (
	"context"
	"os"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/land"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/lane/transfer"
	"fleetkit/lib/task"
)

// serveCmd is the far end of every call to a lane.
type serveCmd struct{}

func (serveCmd) Run(ctx context.Context) error {
	return lane.Serve(ctx, cli.Version, os.Stdin, os.Stdout)
}

// laneCmd is what one home asks of another, beyond the commands that people use.
type laneCmd struct {
	Survey  surveyCmd    `cmd:""`
	Record  recordCmd    `cmd:""`
	Prepare prepareCmd   `cmd:""`
	Pack    gitPackCmd   `cmd:""`
	Unpack  gitUnpackCmd `cmd:""`
	Landed  landedCmd    `cmd:""`
	Rework  reworkCmd    `cmd:""`
}

// answer prints a value, or in its place an error with its code.
func answer[T any](app *cli.App, v T, err error) error {
	if err != nil {
		app.Print(task.Stages{Error: fault.From(err)})
	} else {
		app.Print(v)
	}
	return nil
}

type surveyCmd struct{}

func (surveyCmd) Run(app *cli.App) error { return answer(app, remote.Describe(app.Home), nil) }

type recordCmd struct {
	ID string `arg:""`
}

func (c *recordCmd) Run(app *cli.App) error {
	t, err := app.Queue().TakeEdits(c.ID)
	return answer(app, t, err)
}

type prepareCmd struct{}

func (prepareCmd) Run(app *cli.App) error {
	var prerequisites transfer.Prerequisites
	if err := json.UnmarshalRead(os.Stdin, &prerequisites); err != nil {
		return err
	}
	tips, err := prerequisites.Accept(app.Home)
	return answer(app, tips, err)
}

type gitPackCmd struct {
	Repo   string   `arg:""`
	Commit string   `arg:""`
	Others []string `arg:""`
}

func (c *gitPackCmd) Run(app *cli.App) error { return git.At(c.Repo).Pack(app, c.Commit, c.Others) }

type gitUnpackCmd struct {
	Repo   string `arg:""`
	Commit string `arg:""`
}

func (c *gitUnpackCmd) Run() error { return git.At(c.Repo).Unpack(os.Stdin, c.Commit) }

type landedCmd struct {
	ID string `arg:""`
}

func (c *landedCmd) Run(app *cli.App) error {
	var landed task.Landed
	if err := json.UnmarshalRead(os.Stdin, &landed); err != nil {
		return err
	}
	_, err := land.Record(app.Queue(), c.ID, landed)
	return err
}

type reworkCmd struct {
	ID string `arg:""`
}

func (c *reworkCmd) Run(app *cli.App) error {
	var m task.Message
	if err := json.UnmarshalRead(os.Stdin, &m); err != nil {
		return err
	}
	t, err := land.SendBack(app.Queue(), c.ID, m)
	return answer(app, t, err)
}
