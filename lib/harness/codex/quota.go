package codex

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// limit is one of an account's limits. The one with the id "codex" bounds every model, and
// any other is named after the model that it bounds.
type limit struct {
	LimitID, LimitName, PlanType, RateLimitReachedType string
	Primary, Secondary                                 *window
	Credits                                            struct{ HasCredits, Unlimited bool }
}

type window struct {
	UsedPercent                  float64
	WindowDurationMins, ResetsAt int64
}

func (l limit) quota() model.Quota {
	q := model.Quota{Plan: l.PlanType}
	var models string
	if l.LimitID != "codex" {
		models = cmp.Or(l.LimitName, l.LimitID)
	}
	for _, w := range []*window{l.Primary, l.Secondary} {
		if w != nil {
			q.Windows = append(q.Windows, wire.NewWindow(time.Duration(w.WindowDurationMins)*time.Minute, models, w.UsedPercent, wire.Epoch(w.ResetsAt)))
		}
	}
	if l.RateLimitReachedType != "" && len(q.Windows) > 0 && !slices.ContainsFunc(q.Windows, model.Window.Full) {
		q.Windows[0].Reached = true // It may be a cap on spending, which is worth a try at the next reset.
	}
	canPay := l.Credits.HasCredits || l.Credits.Unlimited
	q.Overage = canPay && l.RateLimitReachedType == "" && slices.ContainsFunc(q.Windows, model.Window.Full)
	return q
}

// limitEvent reads account/rateLimits/updated, which also comes just before the error of a refused request.
func limitEvent(line []byte) []model.Event {
	var event struct {
		Params struct{ RateLimits limit }
	}
	wire.Parse(line, &event)
	return wire.Meter(event.Params.RateLimits.quota())
}

// limitsReply is the answer to account/rateLimits/read.
type limitsReply struct {
	ID     string
	Error  *serverError
	Result struct {
		RateLimits          limit
		RateLimitsByLimitID map[string]limit
	}
}

func readLimits(out []byte) (reply limitsReply, found bool) {
	for line := range bytes.Lines(out) {
		reply = limitsReply{}
		if wire.Parse(line, &reply) && reply.ID == "limits" {
			return reply, true
		}
	}
	return reply, false
}

func (adapter) Quota(ctx context.Context, h *harness.Harness) ([]model.Quota, error) {
	const requests = hello + `{"id": "limits", "method": "account/rateLimits/read"}` + "\n"
	answered := func(out []byte) bool {
		_, found := readLimits(out)
		return found
	}
	out, err := h.Ask(ctx, harness.Query{Args: []string{"app-server"}, Stdin: requests, Answered: answered})
	if err != nil {
		return nil, err
	}
	reply, found := readLimits(out)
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
