package claude

import (
	"bytes"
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

// windows gives the length and the models of each limit that claude names. Its other
// limits are on products that we do not run, or on money.
var windows = map[string]struct {
	length time.Duration
	models string
}{
	"five_hour":        {5 * time.Hour, ""},
	"seven_day":        {7 * wire.Day, ""},
	"seven_day_opus":   {7 * wire.Day, "opus"},
	"seven_day_sonnet": {7 * wire.Day, "sonnet"},
}

// share is how much of one limit is used.
type share struct {
	percent float64
	resets  time.Time
}

func quotaOf(shares map[string]share) (q model.Quota) {
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		if known, ok := windows[name]; ok {
			q.Windows = append(q.Windows, wire.NewWindow(known.length, known.models, shares[name].percent, shares[name].resets))
		}
	}
	return q
}

// fraction is a limit as an event gives it, from 0 to 1.
type fraction struct {
	Utilization *float64
	ResetsAt    int64
}

func (f fraction) share() share {
	return share{wire.Percent(*f.Utilization), wire.Epoch(f.ResetsAt)}
}

// limitEvent reads a rate_limit_event, which also comes just before the error of a refused request.
func limitEvent(line []byte) []model.Event {
	var event struct {
		Info struct {
			fraction
			Status, RateLimitType, OverageStatus string
			IsUsingOverage                       bool
			UnifiedWindows                       map[string]fraction
		} `json:"rate_limit_info"`
	}
	wire.Parse(line, &event)
	info := event.Info
	shares := map[string]share{}
	for name, window := range info.UnifiedWindows {
		if window.Utilization != nil {
			shares[name] = window.share()
		}
	}

	// The event's own figures are for the limit that is nearest, which may be one model's.
	switch {
	case info.Status == "rejected":
		shares[info.RateLimitType] = share{100, wire.Epoch(info.ResetsAt)}
	case info.Utilization != nil:
		shares[info.RateLimitType] = info.share()
	}
	q := quotaOf(shares)
	if info.IsUsingOverage && !slices.ContainsFunc(q.Windows, model.Window.Full) { // Some limit that we have no name for is full.
		q.Windows = append(q.Windows, wire.NewWindow(0, "", 100, wire.Epoch(info.ResetsAt)))
	}
	canPay := strings.HasPrefix(info.OverageStatus, "allowed")
	boundToPay := slices.ContainsFunc(q.Windows, func(w model.Window) bool { return w.Full() && w.Model == "" })
	q.Overage = info.IsUsingOverage || (canPay && boundToPay)
	return wire.Meter(q)
}

func (adapter) Quota(ctx context.Context, h *harness.Harness) ([]model.Quota, error) {
	const request = `{"type": "control_request", "request_id": "usage", "request": {"subtype": "get_usage", "skip_behaviors": true}}` + "\n"
	out, err := h.Output(ctx, request, queryArgs()...)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(out) {
		var reply struct {
			Type     string
			Response struct {
				Error    string
				Response usageReport
			}
		}
		if !wire.Parse(line, &reply) || reply.Type != "control_response" {
			continue
		}
		if reply.Response.Error != "" {
			return nil, errors.New(reply.Response.Error)
		}
		return reply.Response.Response.quotas()
	}
	return nil, errors.New("it did not answer the request for its usage; upgrade it")
}

// usageReport is the answer to get_usage. Unlike an event, it counts from 0 to 100.
type usageReport struct {
	Plan   string `json:"subscription_type"`
	Limits map[string]struct {
		Utilization *float64
		ResetsAt    string `json:"resets_at"`
		Enabled     bool   `json:"is_enabled"`
	} `json:"rate_limits"`
}

func (r usageReport) quotas() ([]model.Quota, error) {
	shares := map[string]share{}
	for name, limit := range r.Limits {
		if limit.Utilization != nil {
			resets, _ := time.Parse(time.RFC3339, limit.ResetsAt) // A window that has not begun has no reset.
			shares[name] = share{*limit.Utilization, resets}
		}
	}
	q := quotaOf(shares)
	if len(q.Windows) == 0 { // That does not show that it has none, so what its runs have told must stand.
		return nil, errors.New("it tells no usage when asked, as with an API key or under CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
	}
	q.Plan = r.Plan
	canPay := r.Limits["extra_usage"].Enabled && shares["extra_usage"].percent < 100
	q.Overage = canPay && slices.ContainsFunc(q.Windows, model.Window.Full)
	return []model.Quota{q}, nil
}
