package wire

import (
	"fmt"
	"math"
	"strings"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Meter makes an event of a quota, unless that says nothing.
func Meter(q model.Quota) []model.Event {
	if len(q.Windows) == 0 {
		return Alive()
	}
	return []model.Event{{Kind: model.Metered, Quota: &q}}
}

// Day is a unit of a window's length.
const Day = 24 * time.Hour

// NewWindow names a window by its length and its models, so that it has one name however we hear of it.
func NewWindow(length time.Duration, models string, usedPercent float64, resets time.Time) model.Window {
	var span string
	switch {
	case length == 0:
		span = "limit"
	case length%Day == 0:
		span = fmt.Sprintf("%dd", length/Day)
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

// Epoch reads seconds since 1970, of which 0 means unknown.
func Epoch(seconds int64) time.Time {
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// Percent rounds, so that 0.8 does not come out just over a floor of 80.
func Percent(fraction float64) float64 { return math.Round(fraction*1e4) / 100 }
