package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Held is the error from Try when the account's quota keeps every run from the member.
type Held struct{ Why string }

func (h Held) Error() string { return h.Why }

// Failed is the error from Try when the attempt gave no answer.
type Failed struct {
	task.Failure
	Killed bool // by a watchdog, or at the budget
}

func (f Failed) Error() string { return f.Message }

// Try is Turn for finding out whether the first member of the chain works on one of its accounts,
// which is named as in fleet.json. It makes one attempt, and nothing recovers from a failure.
// It neither heeds a cooldown nor sets one, but it keeps to the quota that the user has reserved.
func (a *Asker) Try(ctx context.Context, account string, p Prompt) (Reply, error) {
	t, err := a.begin(p)
	if err != nil {
		return Reply{}, err
	}
	t.trial = true
	if err := cmp.Or(context.Cause(ctx), t.affordable()); err != nil {
		return Reply{}, err
	}
	c, err := t.seatOn(ctx, account)
	if err != nil {
		return Reply{}, err
	}

	at := &attempt{turn: t, member: c}
	defer at.leaveSeat(ctx)
	if err := at.run(ctx); err != nil {
		return Reply{}, err
	}
	if at.Failure == nil {
		at.answered()
	}
	if err := cmp.Or(at.close(), at.whyNoAnswer(ctx)); err != nil {
		return Reply{}, err
	}
	return Reply{Text: at.answer, By: c.Member, ServedModel: at.ServedModel}, nil
}

// seatOn takes a seat for the first member on the named account.
func (t *turn) seatOn(ctx context.Context, account string) (*candidate, error) {
	chain, err := t.freshChain(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(chain, func(c *candidate) bool { return c.Barred != "" || c.account() == account })
	if i < 0 {
		return nil, fmt.Errorf("the account %s is no longer in fleet.json", account)
	}
	c := chain[i]
	if c.Barred != "" {
		return nil, errors.New(c.Barred)
	}
	seated, err := t.takeSeat(c)
	switch {
	case err != nil:
		return nil, err
	case !seated:
		return nil, Held{c.outlook.Hold.Why}
	}
	c.primary = true // So the ledger shows no fallback.
	return c, nil
}

// whyNoAnswer returns the error of a trial's attempt, if it has one.
func (at *attempt) whyNoAnswer(ctx context.Context) error {
	switch {
	case at.stopped:
		return context.Cause(ctx)
	case at.placement.refusal != nil:
		return at.placement.refusal
	case at.leaving:
		return Held{"its account reached the limit of its quota meanwhile"}
	case at.Failure == nil:
		return nil
	}
	failed := Failed{Failure: *at.Failure, Killed: at.KilledBy != ""}
	if failed.Class == task.Unknown { // It may be all that a crashed harness has written to stderr.
		failed.Message = cmp.Or(proc.FailingLine(failed.Message), failed.Message)
	}
	return failed
}
