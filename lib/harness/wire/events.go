// Package wire holds what adapters share in reading a CLI's output and in writing its commands.
// It knows no particular CLI, and starts no process.
package wire

import (
	"strings"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// Say makes an event of some text, unless that is blank.
func Say(kind model.Kind, text string) []model.Event {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []model.Event{{Kind: kind, Text: text}}
}

// Alive is a sign of life that says nothing else.
func Alive() []model.Event { return []model.Event{{Kind: model.Progress}} }

// Failed is the last event of a turn that has failed.
func Failed(code, message string) model.Event {
	return model.Event{Kind: model.Failed, Failure: &model.Failure{Code: code, Message: message}}
}

// Milliseconds reads a delay that is given in that unit.
func Milliseconds(n float64) jsonx.Duration { return jsonx.Duration(n * float64(time.Millisecond)) }

// Priced adds a cost that the harness worked out from a price list. A model that is not on
// the list costs 0 there, which means unknown.
func Priced(u model.Usage, usd float64) *model.Usage {
	if usd > 0 {
		u.USD, u.Estimated = &usd, true
	}
	return &u
}

var providerCode = Lazy(`(?:"code": ?"|\bparam=)([a-z_]+)`)

// ErrorCode finds the provider's own word for an error in a message that quotes its reply.
func ErrorCode(message string) string {
	if m := providerCode().FindStringSubmatch(message); m != nil {
		return m[1]
	}
	return ""
}

// RetryAfter reads the header of that name, which holds seconds or a date.
func RetryAfter(header string) jsonx.Duration {
	wait, _ := time.ParseDuration(header + "s")
	if at, err := time.Parse(time.RFC1123, header); err == nil {
		wait = time.Until(at)
	}
	return jsonx.Duration(max(0, wait))
}
