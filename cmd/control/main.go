// Control looks at runs and acts on them.
package main

import (
	"context"

	"fleetkit/lib/cli"
	"fleetkit/lib/task"
	"fleetkit/lib/task/markdown"
)

const help = `Look at runs and act on them. Most verbs take task ids, selecting flags, or tasks on stdin.

Examples:

  control init
  control status
  control logs -f fix-login
  spawn tasks.jsonl | control wait | audit-run | control land
  control rm --landed --since 24h`

type control struct {
	cli.Globals

	Status    status    `cmd:"" group:"Look:" help:"List runs, or show one."`
	Watch     watch     `cmd:"" group:"Look:" help:"Show the fleet live in this terminal."`
	Dashboard dashboard `cmd:"" group:"Look:" help:"Serve the fleet as a live web page."`
	Logs      logs      `cmd:"" group:"Look:" help:"Show what a run's agents said and did."`
	Peek      peek      `cmd:"" group:"Look:" help:"Show a run's screen, or its last activity."`
	Diff      diff      `cmd:"" group:"Look:" help:"Show what a run has changed."`
	Wait      wait      `cmd:"" group:"Look:" help:"Emit each task as its run ends."`

	Send      send        `cmd:"" group:"Steer:" help:"Tell a run's worker something."`
	Interrupt interrupt   `cmd:"" group:"Steer:" help:"End the turn that an agent is on."`
	Attach    attach      `cmd:"" group:"Steer:" help:"Go to a run's tmux window."`
	Relaunch  relaunching `cmd:"" group:"Steer:" help:"Replace a run's agent, keeping its work and conversation."`
	Stop      stop        `cmd:"" group:"Steer:" help:"Stop runs, keeping their work."`

	Review  reviewing `cmd:"" group:"Conclude:" help:"Step through all that waits for you, and land, reject or answer it."`
	Amend   amend     `cmd:"" group:"Conclude:" help:"Change a task's brief or contract, which voids its verdict."`
	Approve approve   `cmd:"" group:"Conclude:" help:"Overrule the audit for a run's present commit, or start an escalated task."`
	Reject  reject    `cmd:"" group:"Conclude:" help:"Say no to a run's present work, so that it does not land."`
	Refresh refresh   `cmd:"" group:"Conclude:" help:"Move a run's own changes onto its branch's tip."`
	Fetch   fetch     `cmd:"" group:"Conclude:" help:"Bring the branch of a run on a lane to the repository here."`
	Land    landing   `cmd:"" group:"Conclude:" help:"Put approved work into its base branch."`
	Revert  revert    `cmd:"" group:"Conclude:" help:"Undo a landing."`
	Rm      remove    `cmd:"" group:"Conclude:" help:"Delete runs with their worktrees and branches."`

	Init initProject `cmd:"" group:"A repository:" help:"Write .fleet.json from what the repository has, and try it in a fresh clone."`

	Queue  queueVerbs `cmd:"" group:"The whole home:" help:"List, reorder, pause or resume the queue."`
	Resume resume     `cmd:"" group:"The whole home:" help:"Take up all that a crash, a reboot or another passing cause has stopped."`
	Health cooldowns  `cmd:"" group:"The whole home:" help:"List the models that are cooling down."`
	Quota  quotas     `cmd:"" group:"The whole home:" help:"Show what is left of each account's usage windows."`
	Ledger decisions  `cmd:"" group:"The whole home:" help:"List the decisions that were made."`
	Usage  usage      `cmd:"" group:"The whole home:" help:"Total cost, tokens and first-time approvals by role and model."`
	Doctor checkup    `cmd:"" group:"The whole home:" help:"Look for what would keep runs from working, and say how to mend it."`
	Gc     collect    `cmd:"" group:"The whole home:" help:"Delete old logs, ledger lines, generations and temporary files."`
}

func main() {
	cli.Program{Name: "control", Help: help, Stage: true, Markdown: markdown.Read, Grammar: &control{}}.Main()
}

// each acts on the selected runs, one at a time, and writes what becomes of them.
func each(ctx context.Context, app *cli.App, s cli.Selection, act func(*task.Task) (*task.Task, error)) {
	for t := range app.Select(ctx, s) {
		after, err := act(t)
		if ctx.Err() != nil {
			return
		}
		app.Result(t, after, err)
	}
}
