// Command audit-run judges the work of finished runs.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"fleetkit/lib/audit"
	"fleetkit/lib/cli"
	"fleetkit/lib/confine"
	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/pipeline"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
	"fleetkit/lib/task/markdown"
	"fleetkit/lib/view/terminal"
)

const help = `Judge each run's commit: its checks in a fresh clone, then an auditor whose quotes are verified.

Examples:

    spawn tasks.jsonl | audit-run --rework 2 | control land
    audit-run fix-login --report > pull-request.md
    audit-run --repo . --base main --check 'make test' --claim 'The flag is documented'`

type command struct {
	cli.Globals
	cli.Selection
	terminal.Audience
	terminal.Form

	Rework       int            `help:"Send a disapproval back to the worker, up to N times in all." placeholder:"N"`
	ChecksOnly   bool           `help:"Ask no auditor: approve when every check passes." xor:"independent,auditor"`
	Independent  bool           `help:"Take no verdict from a model that did some of the work." xor:"independent"`
	Auditor      []string       `help:"Ask this model, not the auditor chain; repeat it for fallbacks." placeholder:"HARNESS[:SELECTOR]" sep:"none" xor:"auditor"`
	Again        bool           `help:"Audit a commit that has a verdict already."`
	Jobs         int            `help:"How many audits run side by side." default:"4" placeholder:"N"`
	CheckTimeout jsonx.Duration `help:"The time limit of each check (default: the task's check_timeout, or 10m)." placeholder:"DURATION"`
	Timeout      jsonx.Duration `help:"How long to wait while every auditor is cooling down." placeholder:"DURATION"`
	Report       bool           `help:"Print Markdown for a pull request, not JSON."`

	Repo      string `help:"Audit the HEAD of this repository (default: the current one)." placeholder:"DIR" group:"Without a run"`
	Base      string `help:"The change is what HEAD adds to this ref." placeholder:"REF" group:"Without a run"`
	Setup     string `help:"A command to run before the checks." placeholder:"CMD" group:"Without a run"`
	cli.Terms `group:"Without a run"`
}

func main() {
	collectLate()
	cli.Program{Name: "audit-run", Help: help, Stage: true, Markdown: markdown.Read, Grammar: &command{}}.Main()
}

// collectLate puts the first garbage collection off, so that a small audit ends without one. After
// that they come often, since the audit of the largest change is to stay under 60 MiB.
func collectLate() {
	debug.SetGCPercent(300)
	garbage := new(*int)
	runtime.AddCleanup(garbage, func(percent int) { debug.SetGCPercent(percent) }, 50)
}

func (c *command) Run(ctx context.Context, app *cli.App) error {
	if c.Report {
		app.NotAStage()
	}
	o, err := c.options(app)
	if err != nil {
		return err
	}
	spec, err := c.Spec()
	if err != nil {
		return err
	}
	progress := c.Progress(app)
	o.Step = progress.Say
	defer confine.Adopt(app.Home, task.SomeRun)()
	if c.Repo+c.Base+c.Setup+c.Brief != "" || len(spec.DoneWhen)+len(spec.Protect) > 0 {
		return c.standalone(ctx, app, spec, o)
	}
	if !c.Again {
		app.Persist(0)
	}
	driver := pipeline.Driver{Queue: app.Queue(), Lanes: app.Lanes(), Notice: app.Notice}
	if c.ChecksOnly || c.Again || len(c.Auditor) > 0 {
		app.Overrules("pass --checks-only, --auditor or --again for")
	}
	tasks := progress.Follow(ctx, app.Select(ctx, c.Selection))
	return driver.SideBySide(ctx, tasks, c.Jobs, pipeline.Plan{Audit: &o}, func(before, after *task.Task, err error) {
		after = cmp.Or(after, before)
		after.Carry(before)
		if notice := after.CheckTimeoutNotice(); notice != "" {
			app.Notice("%s: %s", after.ID, notice)
		}
		progress.Done(after, err)
		c.write(app, after, err)
	})
}

func (c *command) options(app *cli.App) (audit.Options, error) {
	o := audit.Options{
		ChecksOnly: c.ChecksOnly, Independent: c.Independent, Again: c.Again, Rework: c.Rework,
		CheckTimeout: c.CheckTimeout.D(), Timeout: c.Timeout.D(), Notice: app.Notice,
	}
	switch {
	case c.Jobs < 1:
		return o, fault.Refuse(fault.Usage, "--jobs is %d; make it 1 or more", c.Jobs)
	case c.Rework < 0:
		return o, fault.Refuse(fault.Usage, "--rework is %d; make it 0 or more", c.Rework)
	case c.Report && c.JQ != "":
		return o, fault.Refuse(fault.Usage, "--report prints Markdown, which --jq cannot filter; leave one of them out")
	case c.Report && (c.JSON || c.Short):
		return o, fault.Refuse(fault.Usage, "--report prints Markdown, not JSON; leave out --json and --short")
	}
	for _, text := range c.Auditor {
		p, err := routing.ParseProfile(text)
		if err != nil {
			return o, fmt.Errorf("--auditor: %w", err)
		}
		o.Auditor = append(o.Auditor, p)
	}
	return o, nil
}

func (c *command) standalone(ctx context.Context, app *cli.App, spec task.Spec, o audit.Options) error {
	switch {
	case !c.Piped():
		return fault.Refuse(fault.Usage, "a run is audited against its stored contract; change that with control amend, or name no run")
	case c.Rework > 0 || c.Independent:
		return fault.Refuse(fault.Usage, "without a run there is no worker, so leave out --rework and --independent")
	case c.Brief == "" && len(spec.DoneWhen) == 0:
		return fault.Refuse(fault.Usage, "there is nothing to audit against; give --check, --claim or --brief")
	case c.ChecksOnly && len(spec.DoneWhen.Checks()) == 0:
		return fault.Refuse(fault.Usage, "--checks-only needs a --check")
	}
	nothingToJudge := c.Brief == "" && len(spec.DoneWhen.Statements()) == 0
	o.ChecksOnly = o.ChecksOnly || nothingToJudge
	spec.Brief = cmp.Or(c.Brief, "Meet the contract")
	spec.Repo = c.Repo
	spec.Base = c.Base
	spec.Setup = c.Setup
	t, err := task.New(spec)
	if err != nil {
		return err
	}
	if err = audit.Standalone(ctx, app.Queue(), t, o); ctx.Err() == nil {
		c.write(app, t, err)
	}
	return nil
}

func (c *command) write(app *cli.App, t *task.Task, err error) {
	if !c.Report {
		app.Emit(t, err)
		return
	}
	if t.Audit != nil && (t.Run == nil || t.Verdict() != "") {
		// A failed write is reported by app.
		_, _ = io.WriteString(app, cli.Plain(audit.Report(t)))
	}
	if err != nil {
		app.Report(fmt.Errorf("%s: %w", t.ID, err))
	}
}
