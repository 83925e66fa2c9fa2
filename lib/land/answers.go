package land

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/land/batch"
	"fleetkit/lib/land/line"
	"fleetkit/lib/task"
)

// answerFor words why a member cannot be put on the tip.
func answerFor(m member, tip string, err error) *line.Answer {
	answer := &line.Answer{Error: fault.From(err), Tip: tip}
	conflict, ok := errors.AsType[*git.Conflict](err)
	if !ok {
		return answer
	}
	answer.Conflicts = conflict.Files
	switch {
	case fault.Is(err, fault.Conflict): // These are markers that the worker has left.
	case m.Revert:
		answer.Error = fault.From(fault.Fail(fault.Conflict, "undoing it gives a %w, which has changed since; revert what changed that first, or spawn a task to undo it", err))
	default:
		answer.LostRace = true
		answer.Error = fault.From(fault.Fail(fault.Conflict, "%s has moved, and merging gives a %w; control land --rework gives it back to the worker", m.Branch, err))
	}
	return answer
}

// verdict is the answer for the one change of a batch, which has broken some checks.
func (l *lab) verdict(broken []batch.Check) *line.Answer {
	s := l.stack.steps[0]
	answer := &line.Answer{Tip: l.stack.tip}
	var why string
	for _, check := range l.order {
		if !slices.Contains(broken, check) {
			continue
		}
		r := l.found(1, check)
		if r.unready != nil {
			r.check = task.Check{Run: "setup", Exit: 1, Output: r.unready.Error()}
			why = cmp.Or(why, r.check.Output)
		}
		failure := checkout.Failure([]task.Check{r.check})
		if l.owed[0][check] == batch.Landed {
			failure += fmt.Sprintf(" (a check of %s, which has landed)", l.commands[check].of.ID)
		}
		why = cmp.Or(why, failure)
		answer.Checks = append(answer.Checks, r.check)
	}

	var err error
	switch {
	case s.Revert:
		err = fault.Fail(fault.MergeCheckFailed, "with it undone, %s; revert what builds on it too, in the same command and before it", why)
	case s.audited:
		err = fault.Fail(fault.MergeCheckFailed, "on its way into %s, %s; control land --rework gives it back to the worker", s.Branch, why)
	default:
		err = fault.Fail(fault.MergeCheckFailed, "%s has moved, and on the merged result %s; control land --rework gives it back to the worker", s.Branch, why)
	}
	answer.Error = fault.From(err)
	return answer
}

func (l *leader) answerStranded(a attempt) error {
	for i, failures := range a.Stranded {
		step := a.stack.steps[i]
		var checks []task.Check
		var refusal error
		for check := range failures {
			onTip := a.lab.found(0, check)
			checks = append(checks, onTip.check)
			refusal = errors.Join(refusal, onTip.unready)
		}
		slices.SortFunc(checks, func(a, b task.Check) int { return strings.Compare(a.Run, b.Run) })
		if refusal != nil {
			refusal = fmt.Errorf("with this work and without it, %w", refusal)
		} else {
			refusal = fault.TryLater(fault.BaseRed, "%s is red at %.12s without this work too, so mend it first: %s", step.Branch, a.stack.tip, checkout.Failure(checks))
		}
		if err := l.answer(step.Entry, &line.Answer{Error: fault.From(refusal), Tip: a.stack.tip}); err != nil {
			return err
		}
	}
	return nil
}

// refuseAll answers a batch with an error. If that came before there was one, it answers all that could have been in it.
func (l *leader) refuseAll(a attempt, waiting queued, cause error) (err error) {
	for _, m := range waiting.members {
		inBatch := a.stack == nil || slices.Contains(a.stack.ids(), m.ID)
		if inBatch && m.Answer == nil && waiting.mayGoOn(m) {
			err = errors.Join(err, l.refuse(m.Entry, cause))
		}
	}
	return err
}

func (l *leader) refuse(e *line.Entry, cause error) error {
	return l.answer(e, &line.Answer{Error: fault.From(cause)})
}

// answer leaves an answer for an entry's owner. A conflict that is to be reworked claims its files at once.
func (l *leader) answer(e *line.Entry, answer *line.Answer) error {
	err := l.line.Edit(e, func(e *line.Entry) {
		e.Answer = answer
		e.Behind = ""
		if e.MayRework && len(answer.Conflicts) > 0 {
			e.Claims = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Claims, answer.Conflicts))))
		}
	})
	if err != nil || e.Owner != line.Plan {
		return err
	}
	return l.Queue.LookAgain(e.ID)
}
