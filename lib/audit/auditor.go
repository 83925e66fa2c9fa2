package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
)

// voidAnswer is why an auditor's answer does not count. The next auditor is then asked.
type voidAnswer struct{ error }

// askAuditors asks one auditor after another until an answer counts.
func (e *examination) askAuditors(ctx context.Context) error {
	if e.ChecksOnly {
		return e.approveByChecks()
	}
	auditors, err := e.chooseAuditors(ctx)
	if err != nil {
		return err
	}
	journal := &usageJournal{Journal: e.journal}
	defer func() { e.result.Usage = journal.usage }()

	var failures []string
	for len(auditors.chain) > 0 {
		auditor, err := e.askFirstAuditor(ctx, auditors, journal)
		if err == nil {
			return nil
		}
		if _, void := errors.AsType[voidAnswer](err); !void {
			failures = append(failures, err.Error())
			break
		}
		failures = append(failures, fmt.Sprintf("%s: %v", auditor, err))
		auditors.dropThrough(auditor)
		if len(auditors.chain) > 0 {
			e.notice("%s: the answer of %s is void, so the next auditor is asked: %s", e.task.ID, auditor, e.redact(err.Error()))
		}
	}
	return errors.New(strings.Join(failures, "; "))
}

func (e *examination) approveByChecks() error {
	if len(e.result.Checks) == 0 {
		return fault.Refuse(fault.NoChecks, "the contract has no check, so --checks-only has no evidence to go by; leave the flag out, or add one with control amend")
	}
	e.result.ChecksOnly = true
	e.decide(task.Approved, "every check passed; no auditor was asked")
	return nil
}

// askFirstAuditor gets a ruling from the first auditor that can answer, in a new conversation
// and in a clone that no check has run in. It returns the auditor that answered.
func (e *examination) askFirstAuditor(ctx context.Context, auditors *auditors, journal ask.Journal) (model.Member, error) {
	e.step("asking " + auditors.chain[0].String() + " for a verdict")
	clone, err := e.checkout(e.task.Run.Commit)
	if err != nil {
		return model.Member{}, err
	}
	defer clone.Discard()
	if err := e.change.withholdSecrets(clone.Dir); err != nil {
		return model.Member{}, err
	}

	scratch := filepath.Join(e.dir, "scratch")
	if err := disk.MkdirAll(scratch); err != nil {
		return model.Member{}, err
	}
	defer os.RemoveAll(scratch)

	return e.askForRuling(ctx, auditors, &ask.Asker{
		Home:       e.home,
		Task:       e.task.ID,
		Chain:      auditors.chain,
		Generation: auditors.generation,
		Budget:     e.task.Budget,
		Journal:    journal,
		Dir:        clone.Dir,
		Scratch:    scratch,
		Policy:     clone.Policy,
		ReadOnly:   true,
		Isolated:   true,
		Open: func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
			req.Env = proc.Marked(req.Env, clone.Mark())
			return h.Open(req)
		},
	})
}

// askForRuling holds the conversation with an auditor, and puts its ruling in the result. An
// answer whose form or evidence is wrong, or that contradicts itself, is asked for once more.
func (e *examination) askForRuling(ctx context.Context, auditors *auditors, asker *ask.Asker) (model.Member, error) {
	question, err := e.prompt(asker.Dir)
	if err != nil {
		return model.Member{}, err
	}
	untouched := fingerprint(asker.Dir)
	known := e.evidence(asker.Dir, question)
	reply, err := e.hear(ctx, asker, question, known)
	if err != nil {
		return model.Member{}, err
	}

	for askedAgain := false; ; askedAgain = true {
		auditor, answer := reply.By, reply.Text
		known.tools = append(known.tools, reply.ToolOutputs...)
		ruling, objection, flaw := known.verify(answer)

		independent := auditors.independent(auditor, reply.ServedModel)
		var unfit error
		if fingerprint(asker.Dir) != untouched {
			unfit = errors.New("its checkout was changed")
		} else if e.Independent && !independent {
			unfit = fmt.Errorf("it was served by %s, which did some of the work", reply.ServedModel)
		}
		why := cmp.Or(unfit, flaw)
		if why == nil {
			e.adopt(ruling)
			e.result.Auditor = &auditor
			if len(auditors.workers) > 0 {
				e.result.Independent = &independent
			}
			return auditor, nil
		}

		if flaw == nil && ruling.verdict != task.Approved {
			objection = ruling.reason
		}
		if err := e.keepVoidAnswer(auditor, answer, objection, why); err != nil {
			return auditor, err
		}
		if askedAgain || unfit != nil {
			return auditor, voidAnswer{why}
		}
		asker.Chain = []model.Member{auditor}
		asker.Handover = func() string {
			return question + "\n\n# Your earlier answer\n\n" + prompt.Fence(clip(e.redact(answer)))
		}
		reply, err = e.hear(ctx, asker, prompt.Render("auditor-again", e.redact(flaw.Error())), known)
		if err != nil {
			return auditor, voidAnswer{fmt.Errorf("%w; asked again, %w", flaw, err)}
		}
	}
}

// adopt makes a ruling the result, without any secret that the auditor has come upon.
func (e *examination) adopt(r ruling) {
	e.decide(r.verdict, r.reason)
	for _, fix := range r.fixes {
		e.result.Fixes = append(e.result.Fixes, e.redact(fix))
	}
	for _, item := range r.items {
		item.Why = e.redact(item.Why)
		item.Quote = e.redact(item.Quote)
		if item.Absent != nil {
			item.Absent.Text = e.redact(item.Absent.Text)
		}
		e.result.Items = append(e.result.Items, item)
	}
}

// turn asks, and waits for auditors that are cooling down if they return within the timeout.
func (e *examination) turn(ctx context.Context, asker *ask.Asker, text string) (ask.Reply, error) {
	// A person can lift a cooldown early, so a long one is not slept through.
	const recheck = 5 * time.Second
	began := time.Now()
	announced := false
	for {
		reply, err := asker.Turn(ctx, ask.Prompt{Text: text, Purpose: task.Auditing})
		cooling, isCooling := errors.AsType[ask.Cooling](err)
		if !isCooling {
			return reply, err
		}
		if e.Timeout > 0 && cooling.Until.Sub(began) > e.Timeout {
			return reply, err
		}
		if e.OnCooling != nil {
			e.OnCooling(cooling.Until)
		}
		if !announced {
			e.notice("%s: waiting until %s for an auditor: %v", e.task.ID, cooling.Until.Local().Format(time.DateTime), err)
			announced = true
		}
		select {
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		case <-time.After(min(time.Until(cooling.Until), recheck)):
		}
	}
}

// usageJournal is a journal that adds up what one audit uses. Without a run's journal behind it, it
// keeps the history itself.
type usageJournal struct {
	ask.Journal
	ownHistory task.History
	usage      model.Usage
	earlier    *int // How many attempts the history held before this audit.
}

func (j *usageJournal) Update(change func(*task.History)) error {
	count := func(h *task.History) {
		if j.earlier == nil {
			j.earlier = new(len(h.Attempts))
		}
		change(h)
		j.usage = model.Usage{}
		for _, a := range h.Attempts[*j.earlier:] {
			if a.Purpose == task.Auditing {
				j.usage = j.usage.Plus(a.Usage)
			}
		}
	}
	if j.Journal == nil {
		count(&j.ownHistory)
		return nil
	}
	return j.Journal.Update(count)
}

func (j *usageJournal) Log(attempt int, e model.Event) {
	if j.Journal != nil {
		j.Journal.Log(attempt, e)
	}
}
