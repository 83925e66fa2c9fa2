package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// void is why an auditor's answer does not count. The next auditor is then asked.
type void struct{ error }

// consult asks one auditor after another until an answer stands.
func (e *exam) consult(ctx context.Context) error {
	if e.ChecksOnly {
		if len(e.result.Checks) == 0 {
			return fault.Refuse(fault.NoChecks, "the contract has no check, so --checks-only has no evidence to go by; leave the flag out, or add one with control amend")
		}
		e.result.ChecksOnly = true
		e.decide(task.Approved, "every check passed; no auditor was asked")
		return nil
	}
	p, err := e.panel(ctx)
	if err != nil {
		return err
	}
	tally := &tally{Journal: e.journal}
	defer func() { e.result.Usage = tally.usage }()
	var troubles []string
	for len(p.chain) > 0 {
		by, err := e.hear(ctx, p, tally)
		if err == nil {
			return nil
		}
		if _, ok := errors.AsType[void](err); !ok {
			troubles = append(troubles, err.Error())
			break
		}
		troubles = append(troubles, fmt.Sprintf("%s: %v", by, err))
		if p.dismiss(by); len(p.chain) > 0 {
			e.notice("%s: the answer of %s is void, so the next auditor is asked: %v", e.task.ID, by, err)
		}
	}
	return errors.New(strings.Join(troubles, "; "))
}

// hear gets a ruling from the first auditor that can answer, in a new conversation and a clone
// that no check has run in. An answer that does not stand is asked for once more.
func (e *exam) hear(ctx context.Context, p *panel, journal ask.Journal) (by model.Member, err error) {
	e.step("asking " + p.chain[0].String() + " for a verdict")
	c, err := e.checkout(e.task.Run.Commit)
	if err != nil {
		return by, err
	}
	defer c.Discard()
	scratch := filepath.Join(e.dir, "scratch")
	if err := disk.MkdirAll(scratch); err != nil {
		return by, err
	}
	defer os.RemoveAll(scratch)
	prompt, err := e.prompt(c.Dir)
	if err != nil {
		return by, err
	}
	sealed := seal(c.Dir)
	asker := &ask.Asker{
		Home: e.home, Task: e.task.ID, Chain: p.chain, Generation: p.generation, Budget: e.task.Budget, Journal: journal,
		Dir: c.Dir, Scratch: scratch, ReadOnly: true, Isolated: true,
		Open: func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
			req.Env = proc.Marked(req.Env, c.Mark())
			return h.Open(req)
		},
	}
	var outputs []string
	var flaw error
	for _, retrying := range []bool{false, true} {
		text := prompt
		if retrying {
			asker.Chain, asker.Handover, text = []model.Member{by}, func() string { return prompt }, askAgain(flaw)
		}
		reply, err := e.turn(ctx, asker, text)
		if err != nil && retrying {
			return by, void{fmt.Errorf("%w; asked again, %w", flaw, err)}
		} else if err != nil {
			return by, err
		}
		by, outputs = reply.By, slices.Concat(outputs, reply.ToolOutputs)
		independent := p.independent(by, reply.ServedModel)
		switch {
		case seal(c.Dir) != sealed:
			return by, void{errors.New("its checkout was changed")}
		case e.Independent && !independent:
			return by, void{fmt.Errorf("it was served by %s, which did some of the work", reply.ServedModel)}
		}
		var r ruling
		if r, flaw = e.evidence(c.Dir, outputs).weigh(reply.Text, len(statements(e.task))); flaw == nil {
			e.decide(r.Verdict, r.reason(), r.Fixes...)
			if e.result.Items, e.result.Auditor = r.Items, &by; len(p.workers) > 0 {
				e.result.Independent = &independent
			}
			return by, nil
		}
	}
	return by, void{flaw}
}

// turn asks, and waits for auditors that are cooling down if they return within the timeout.
func (e *exam) turn(ctx context.Context, asker *ask.Asker, text string) (ask.Reply, error) {
	for began, said := time.Now(), false; ; said = true {
		reply, err := asker.Turn(ctx, ask.Prompt{Text: text, Purpose: task.Auditing})
		cooling, ok := errors.AsType[ask.Cooling](err)
		if !ok || e.Timeout > 0 && cooling.Until.Sub(began) > e.Timeout {
			return reply, err
		}
		if !said {
			e.notice("%s: waiting until %s for an auditor: %v", e.task.ID, cooling.Until.Local().Format(time.DateTime), err)
		}
		select {
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		case <-time.After(min(time.Until(cooling.Until), 5*time.Second)): // a person can lift a cooldown
		}
	}
}
