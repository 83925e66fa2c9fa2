package audit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/ask"
	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// examination is one audit of one commit while it is in progress.
type examination struct {
	Options
	home    *home.Home
	task    *task.Task
	dir     string // It holds the checkouts and logs, and the caller must have it to itself.
	round   int
	journal ask.Journal // nil when there is no run

	change *change
	patch  *patch
	result task.Audit
}

// run carries the audit out. The error is for an audit that was interrupted or refused: any
// other trouble of its own is the verdict none.
func (e *examination) run(ctx context.Context) (task.Audit, error) {
	e.result = task.Audit{Subject: e.task.Subject(), CheckTimeout: jsonx.Duration(e.CheckTimeout)}
	defer os.Remove(e.patchFile())
	for _, step := range []func(context.Context) error{e.recallVoidAnswers, e.screen, e.check, e.referNoChange, e.askAuditors} {
		err := step(ctx)
		switch {
		case ctx.Err() != nil:
			return task.Audit{}, context.Cause(ctx)
		case err != nil && fault.From(err).Exit == fault.ExitRefused:
			return task.Audit{}, err
		case err != nil:
			e.decide(task.NoVerdict, err.Error())
		}
		if e.result.Verdict != "" {
			break
		}
	}
	if e.result.Verdict == task.Approved {
		e.flagDissent()
	}
	return e.result, nil
}

// patchFile holds the diff while the audit lasts.
func (e *examination) patchFile() string { return filepath.Join(e.dir, "change.diff") }

// redact takes the secrets that are known by now out of a text.
func (e *examination) redact(text string) string {
	if e.change == nil {
		return text
	}
	return e.change.secrets.redact(text)
}

// flag raises a flag on the work as a whole, once.
func (e *examination) flag(kind, detail string) {
	flag := task.Flag{Kind: kind, Detail: clip(e.redact(detail))}
	if !slices.Contains(e.result.Flags, flag) {
		e.result.Flags = append(e.result.Flags, flag)
	}
}

func (e *examination) decide(v task.Verdict, reason string, fixes ...string) {
	e.result.Verdict = v
	e.result.Reason = e.redact(reason)
	e.result.Fixes = fixes
}

// check runs the contract's commands.
func (e *examination) check(ctx context.Context) error {
	commands := e.task.Contract().Checks()
	if len(commands) == 0 {
		return nil
	}
	e.step("checking: " + strings.Join(commands, "; "))
	c, err := e.checkout(e.task.Run.Commit)
	if err != nil {
		return err
	}
	defer c.Discard()
	if err := c.Prepare(ctx, e.task); err != nil {
		return e.judgeFailedSetup(ctx, err)
	}
	e.result.Checks, err = c.Checks(ctx, commands, e.task.CheckTimeout(e.CheckTimeout))
	for i, check := range e.result.Checks {
		e.result.Checks[i].Output = e.redact(check.Output)
		e.result.Checks[i].FailingLine = e.redact(check.FailingLine)
		e.result.Checks[i].Denied = e.redact(check.Denied)
		if check.Flaky {
			e.notice("%s: `%s` is flaky: it failed, then passed", e.task.ID, check.Run)
		}
	}
	if err != nil {
		return err
	}
	if checkout.Failure(e.result.Checks) != "" {
		return e.judgeFailedChecks(ctx)
	}
	return e.checkWithoutWork(ctx, c)
}

// judgeFailedSetup decides whose fault a failed setup is. It is the work's only if the base does not fail
// too, as it would with the network down.
func (e *examination) judgeFailedSetup(ctx context.Context, failure error) error {
	c, err := e.checkout(e.task.Run.BaseCommit)
	if err != nil {
		return failure
	}
	c.Logs = filepath.Join(c.Logs, "base")
	if err := c.Prepare(ctx, e.task); err != nil {
		return failure
	}
	e.decide(task.Disapproved, failure.Error(), "Setup works on the base commit. Make it work on yours.")
	return nil
}

// checkout returns a new clone, in place of any earlier one.
func (e *examination) checkout(commit string) (checkout.Checkout, error) {
	r := e.task.Run
	c, err := checkout.Fresh(e.home, e.task, cmp.Or(commit, r.BaseCommit), filepath.Join(e.dir, "checkout"), e.logs())
	c.Base = r.BaseCommit
	return c, err
}

// logs is the directory for what this round leaves.
func (e *examination) logs() string { return filepath.Join(e.dir, strconv.Itoa(e.round)) }
