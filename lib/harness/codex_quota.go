package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/model"
)

// codexLimit is one of an account's limits. The one with the id "codex" bounds every model, and
// any other is named after the model that it bounds.
type codexLimit struct {
	LimitID, LimitName, PlanType, RateLimitReachedType string
	Primary, Secondary                                 *codexWindow
	Credits                                            struct{ HasCredits, Unlimited bool }
}

type codexWindow struct {
	UsedPercent                  float64
	WindowDurationMins, ResetsAt int64
}

func (l codexLimit) quota() model.Quota {
	q := model.Quota{Plan: l.PlanType}
	var models string
	if l.LimitID != "codex" {
		models = cmp.Or(l.LimitName, l.LimitID)
	}
	for _, w := range []*codexWindow{l.Primary, l.Secondary} {
		if w != nil {
			q.Windows = append(q.Windows, newWindow(time.Duration(w.WindowDurationMins)*time.Minute, models, w.UsedPercent, epoch(w.ResetsAt)))
		}
	}
	if l.RateLimitReachedType != "" && len(q.Windows) > 0 && !slices.ContainsFunc(q.Windows, model.Window.Full) {
		q.Windows[0].Reached = true // It may be a cap on spending, which is worth a try at the next reset.
	}
	canPay := l.Credits.HasCredits || l.Credits.Unlimited
	q.Overage = canPay && l.RateLimitReachedType == "" && slices.ContainsFunc(q.Windows, model.Window.Full)
	return q
}

// codexLimitEvent reads account/rateLimits/updated, which also comes just before the error of a refused request.
func codexLimitEvent(line []byte) []model.Event {
	var event struct {
		Params struct{ RateLimits codexLimit }
	}
	parse(line, &event)
	return meter(event.Params.RateLimits.quota())
}

// codexLimits is the answer to account/rateLimits/read.
type codexLimits struct {
	ID     string
	Error  *codexError
	Result struct {
		RateLimits          codexLimit
		RateLimitsByLimitID map[string]codexLimit
	}
}

func readCodexLimits(out []byte) (reply codexLimits, found bool) {
	for line := range bytes.Lines(out) {
		reply = codexLimits{}
		if parse(line, &reply) && reply.ID == "limits" {
			return reply, true
		}
	}
	return reply, false
}

func (codex) quota(ctx context.Context, h *Harness) ([]model.Quota, error) {
	const requests = codexHello + `{"id": "limits", "method": "account/rateLimits/read"}` + "\n"
	answered := func(out []byte) bool {
		_, found := readCodexLimits(out)
		return found
	}
	out, err := h.ask(ctx, query{args: []string{"app-server"}, stdin: requests, answered: answered})
	if err != nil {
		return nil, err
	}
	reply, found := readCodexLimits(out)
	switch {
	case !found:
		return nil, errors.New("it did not answer the request for its limits; upgrade it")
	case reply.Error != nil && strings.Contains(reply.Error.Message, "authentication required"): // It has no subscription.
		return nil, nil
	case reply.Error != nil:
		return nil, reply.Error.failure()
	}
	main, all := reply.Result.RateLimits, reply.Result.RateLimitsByLimitID
	q := main.quota()
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if id != main.LimitID {
			q.Windows = append(q.Windows, all[id].quota().Windows...)
		}
	}
	if len(q.Windows) == 0 {
		return nil, nil
	}
	return []model.Quota{q}, nil
}
