package omp

import (
	"cmp"

	"fleetkit/lib/harness/pi"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// turn adds what our extension sees of the retries that omp makes in silence.
type turn struct{ *pi.Turn }

func (turn) DecodeStderr(line []byte) []model.Event {
	var report struct {
		Retry *struct {
			Status         int
			Message, After string
		} `json:"fleetkit_retry"`
	}
	wire.Parse(line, &report)
	if report.Retry == nil {
		return nil
	}
	r := report.Retry
	return []model.Event{{Kind: model.Retry, Failure: &model.Failure{
		Message: cmp.Or(r.Message, "the provider failed"), Status: r.Status, Code: wire.ErrorCode(r.Message), RetryAfter: wire.RetryAfter(r.After),
	}}}
}
