package harness

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/model"
)

// claudeWindows gives the length and the models of each limit that claude names. Its other
// limits are on products that we do not run, or on money.
var claudeWindows = map[string]struct {
	length time.Duration
	models string
}{
	"five_hour":        {5 * time.Hour, ""},
	"seven_day":        {7 * day, ""},
	"seven_day_opus":   {7 * day, "opus"},
	"seven_day_sonnet": {7 * day, "sonnet"},
}

// claudeShare is how much of one limit is used.
type claudeShare struct {
	percent float64
	resets  time.Time
}

func claudeQuota(shares map[string]claudeShare) (q model.Quota) {
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		if known, ok := claudeWindows[name]; ok {
			q.Windows = append(q.Windows, newWindow(known.length, known.models, shares[name].percent, shares[name].resets))
		}
	}
	return q
}

// claudeFraction is a limit as an event gives it, from 0 to 1.
type claudeFraction struct {
	Utilization *float64
	ResetsAt    int64
}

func (f claudeFraction) share() claudeShare {
	return claudeShare{percent(*f.Utilization), epoch(f.ResetsAt)}
}

// claudeLimitEvent reads a rate_limit_event, which also comes just before the error of a refused request.
func claudeLimitEvent(line []byte) []model.Event {
	var event struct {
		Info struct {
			claudeFraction
			Status, RateLimitType, OverageStatus string
			IsUsingOverage                       bool
			UnifiedWindows                       map[string]claudeFraction
		} `json:"rate_limit_info"`
	}
	parse(line, &event)
	info := event.Info
	shares := map[string]claudeShare{}
	for name, window := range info.UnifiedWindows {
		if window.Utilization != nil {
			shares[name] = window.share()
		}
	}

	// The event's own figures are for the limit that is nearest, which may be one model's.
	switch {
	case info.Status == "rejected":
		shares[info.RateLimitType] = claudeShare{100, epoch(info.ResetsAt)}
	case info.Utilization != nil:
		shares[info.RateLimitType] = info.share()
	}
	q := claudeQuota(shares)
	if info.IsUsingOverage && !slices.ContainsFunc(q.Windows, model.Window.Full) { // Some limit that we have no name for is full.
		q.Windows = append(q.Windows, newWindow(0, "", 100, epoch(info.ResetsAt)))
	}
	canPay := strings.HasPrefix(info.OverageStatus, "allowed")
	boundToPay := slices.ContainsFunc(q.Windows, func(w model.Window) bool { return w.Full() && w.Model == "" })
	q.Overage = info.IsUsingOverage || (canPay && boundToPay)
	return meter(q)
}

func (claude) quota(ctx context.Context, h *Harness) ([]model.Quota, error) {
	const request = `{"type": "control_request", "request_id": "usage", "request": {"subtype": "get_usage", "skip_behaviors": true}}` + "\n"
	out, err := h.output(ctx, request, claudeQueryArgs()...)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(out) {
		var reply struct {
			Type     string
			Response struct {
				Error    string
				Response claudeUsageReport
			}
		}
		if !parse(line, &reply) || reply.Type != "control_response" {
			continue
		}
		if reply.Response.Error != "" {
			return nil, errors.New(reply.Response.Error)
		}
		return reply.Response.Response.quotas()
	}
	return nil, errors.New("it did not answer the request for its usage; upgrade it")
}

// claudeUsageReport is the answer to get_usage. Unlike an event, it counts from 0 to 100.
type claudeUsageReport struct {
	Plan   string `json:"subscription_type"`
	Limits map[string]struct {
		Utilization *float64
		ResetsAt    string `json:"resets_at"`
		Enabled     bool   `json:"is_enabled"`
	} `json:"rate_limits"`
}

func (r claudeUsageReport) quotas() ([]model.Quota, error) {
	shares := map[string]claudeShare{}
	for name, limit := range r.Limits {
		if limit.Utilization != nil {
			resets, _ := time.Parse(time.RFC3339, limit.ResetsAt) // A window that has not begun has no reset.
			shares[name] = claudeShare{*limit.Utilization, resets}
		}
	}
	q := claudeQuota(shares)
	if len(q.Windows) == 0 { // That does not show that it has none, so what its runs have told must stand.
		return nil, errors.New("it tells no usage when asked, as with an API key or under CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
	}
	q.Plan = r.Plan
	canPay := r.Limits["extra_usage"].Enabled && shares["extra_usage"].percent < 100
	q.Overage = canPay && slices.ContainsFunc(q.Windows, model.Window.Full)
	return []model.Quota{q}, nil
}
