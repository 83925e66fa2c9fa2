// Spawn gives each task a worktree and an agent.
package main

import (
	"context"

	"fleetkit/lib/cli"
	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/job"
	"fleetkit/lib/launch"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/supervise"
	"fleetkit/lib/task"
	"fleetkit/lib/task/markdown"
	"fleetkit/lib/view/terminal"
)

const help = `Give each task a worktree and an agent, and return at once. The runs go on by themselves.

Examples:

  spawn tasks.jsonl | control wait | audit-run | control land
  spawn --finish land --rework 2 fix-login.md
  spawn --check 'go test ./...' --use claude:role:strong --label night tasks/*.md
  spawn --update fix-login.md
  spawn --tmux tasks.jsonl && tmux attach -t fleet
  control status --state failed | spawn --retry`

type spawn struct {
	cli.Globals
	terminal.Form
	Files []string `arg:"" optional:"" help:"Tasks as JSON, or one as Markdown (default: stdin)." name:"file"`

	Jobs        int              `help:"Start these tasks only while fewer than N agents are at work, and audit or land at most N at once (default: jobs in fleet.json)." placeholder:"N"`
	Lane        string           `help:"Run the tasks that name no lane on this one." placeholder:"LANE"`
	Retry       bool             `help:"Continue runs that failed or were stopped." xor:"rerun"`
	Update      bool             `help:"Take edited tasks, and today's .fleet.json, into their runs. The work is kept." xor:"edit"`
	Again       bool             `help:"Make a new run, under a new id, of a task that already has one." xor:"rerun,edit"`
	Finish      string           `help:"Also audit, or audit and land, with nobody waiting." enum:",audit,land" default:"" placeholder:"audit|land"`
	Rework      int              `help:"With --finish: send disapproved or conflicting work back up to N times." placeholder:"N"`
	ChecksOnly  bool             `help:"With --finish: audit by the checks alone." xor:"auditor"`
	Independent bool             `help:"With --finish: take no verdict from a model that did some of the work." xor:"auditor"`
	Confine     bool             `help:"Let the agent, setup and checks write only in their workspace, a TMPDIR, the build caches and what fleet.json lists as writable."`
	DryRun      bool             `help:"Show the command line and the model, and change nothing."`
	Extras      extras           `embed:""`
	Terminal    interactive      `embed:""`
	Routing     dispatch.Options `embed:""`

	// WillLand is how fleet-run says that it goes on to audit and land, so that a task for which
	// it could not is refused before any work.
	WillLand bool `hidden:""`

	Supervise  string `hidden:""`
	OpenWindow string `hidden:""`
	LockFrom   string `hidden:""`
	Alarm      bool   `hidden:""`
	Notify     bool   `hidden:""`
}

// flagsOfThisCall are not kept with an escalated task: control approve gives its own input, output and route.
var flagsOfThisCall = []string{"file", "jq", "json", "short", "foreground", "approve", "rule", "default", "judge"}

func main() {
	confine.RunIfPrefix()
	job.RunIfPrefix()
	job.RunIfWarden()
	cli.Program{Name: "spawn", Help: help, Stage: true, Markdown: markdown.Read, Grammar: &spawn{}}.Main()
}

func (c *spawn) Run(ctx context.Context, app *cli.App) error {
	switch {
	case c.LockFrom != "":
		return supervise.InPane(ctx, app.Queue(), c.Supervise, c.LockFrom)
	case c.OpenWindow != "":
		return app.Queue().OpenWindow(ctx, c.OpenWindow, disk.Inherit(queue.LockFD))
	case c.Notify:
		return app.Queue().Notify(ctx)
	case c.Supervise != "":
		return supervise.Run(ctx, app.Queue(), c.Supervise, disk.Inherit(queue.LockFD))
	case c.Alarm:
		return app.Queue().Alarm(ctx, disk.Inherit(queue.LockFD))
	case c.Jobs < 0 || c.Rework < 0:
		return fault.Refuse(fault.Usage, "--jobs and --rework cannot be negative")
	case c.Finish == "" && !c.WillLand && (c.Rework > 0 || c.ChecksOnly):
		return fault.Refuse(fault.Usage, "--rework and --checks-only need --finish audit or --finish land")
	case c.Finish == "" && c.Independent:
		return fault.Refuse(fault.Usage, "--independent needs --finish audit or --finish land")
	}
	if !c.DryRun {
		app.WarnOfSandbox()
	}
	if err := app.PermitApproval(c.Routing.Approve); err != nil {
		return err
	}
	c.Routing.DryRun, c.Routing.Notice = c.DryRun, app.Notice
	router, err := dispatch.New(app.Home, c.Routing)
	if err != nil {
		return err
	}
	l := &launch.Launcher{
		Store: app.Queue(), Router: router, Notice: app.Notice,
		Jobs: c.Jobs, Retry: c.Retry, Again: c.Again, Update: c.Update, DryRun: c.DryRun, Forwarded: app.Forwarded(),
		Confine: c.Confine, Caller: app.Caller,
	}
	if err := l.RefuseNested(); err != nil {
		return err
	}
	if c.Finish != "" {
		l.Finish = &task.Finish{Land: c.Finish == "land", Rework: c.Rework, ChecksOnly: c.ChecksOnly, Independent: c.Independent}
	}
	if c.WillLand {
		l.Expected = &task.Finish{Land: true, ChecksOnly: c.ChecksOnly}
	}
	if err := c.Terminal.apply(l); err != nil {
		return err
	}
	if app.Forwarded() {
		l.All(ctx, app.Tasks(ctx, nil), app.Result)
		return nil
	}

	extras, err := c.Extras.parse()
	if err != nil {
		return err
	}
	extras.Lane = c.Lane
	if !c.DryRun {
		app.KeepsEscalated(app.ArgsWithout(flagsOfThisCall...))
	}
	tasks := l.Name(extended(app, app.Tasks(ctx, c.Files), extras), app.Emit)
	if c.Terminal.Foreground && !c.DryRun {
		return foreground(ctx, app, l, tasks)
	}
	l.All(ctx, c.staying(ctx, app, router, tasks), app.Result)
	return nil
}
