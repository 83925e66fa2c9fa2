package harness

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// metered is an adapter whose CLI tells what is left of a subscription when asked. The CLI
// asks its vendor with its own login, which we never read.
type metered interface {
	// quota sends no prompt. It returns nothing only for an account that is known to have no windows.
	quota(ctx context.Context, h *Harness) ([]model.Quota, error)
}

// Metered reports whether the harness can be asked for its quota.
func (h *Harness) Metered() bool {
	_, ok := h.adapter.(metered)
	return ok
}

// Quota asks the harness what is left of its account's allowances, for each provider that it knows that of.
func (h *Harness) Quota(ctx context.Context) ([]model.Quota, error) {
	adapter, ok := h.adapter.(metered)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return adapter.quota(ctx, h)
}

// meter makes an event of a quota, unless that says nothing.
func meter(q model.Quota) []model.Event {
	if len(q.Windows) == 0 {
		return alive()
	}
	return []model.Event{{Kind: model.Metered, Quota: &q}}
}

const day = 24 * time.Hour

// newWindow names a window by its length and its models, so that it has one name however we hear of it.
func newWindow(length time.Duration, models string, usedPercent float64, resets time.Time) model.Window {
	var span string
	switch {
	case length == 0:
		span = "limit"
	case length%day == 0:
		span = fmt.Sprintf("%dd", length/day)
	case length%time.Hour == 0:
		span = fmt.Sprintf("%dh", length/time.Hour)
	default:
		span = fmt.Sprintf("%dm", length/time.Minute)
	}
	models = strings.ToLower(models)
	return model.Window{
		Name: strings.TrimSpace(span + " " + models), Model: models,
		Used: usedPercent, Length: jsonx.Duration(length), Resets: resets.UTC(),
	}
}

// epoch reads seconds since 1970, of which 0 means unknown.
func epoch(seconds int64) time.Time {
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// percent rounds, so that 0.8 does not come out just over a floor of 80.
func percent(fraction float64) float64 { return math.Round(fraction*1e4) / 100 }
