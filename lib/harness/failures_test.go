package harness_test

import (
	"slices"
	"testing"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// TestProviderFailures checks that the first sign of each failure, be it a retry or the end
// of the turn, says enough to be classified, and comes without a long series of requests.
func TestProviderFailures(t *testing.T) {
	for _, c := range []struct {
		name, script string
		want         []task.Class
	}{
		{"auth", "fail auth", []task.Class{"auth"}},
		{"quota", "fail quota", []task.Class{"quota", "billing"}},
		{"rate-limit", "header Retry-After: 3600\nfail rate-limit", []task.Class{"rate-limit", "quota"}},
		{"not-found", "fail not-found", []task.Class{"model-not-found"}},
		{"overflow", "fail overflow", []task.Class{"context-overflow"}},
		{"overloaded", "fail overloaded", []task.Class{"transient"}},
		{"server", "fail server", []task.Class{"transient"}},
		{"cut", "cut Half a", []task.Class{"transient"}},
		{"refused", "", []task.Class{"transient"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			harnesstest.WithEach(t, func(b *harnesstest.Bench) {
				if c.script == "" {
					b.Model.Close()
				}
				// An agent over ACP may end such a turn as a success, so that end is awaited.
				awaitEnd := b.CLI.ACP && c.name == "auth"
				var first model.Event
				events := b.Run(c.script, harness.Request{}, func(turn harness.Conversation, e model.Event) {
					if e.Failure == nil || first.Failure != nil {
						return
					}
					first = e
					if len(b.Model.Requests()) > 0 {
						b.Logf("reported %.1f s after the first request", float64(time.Now().UnixMilli())/1000-b.Model.Requests()[0].Time)
					}
					if e.Kind == model.Retry && !awaitEnd {
						turn.Close()
					}
				})
				if first.Failure == nil || events.Last().Kind != model.Failed {
					b.Fatal("the turn did not fail")
				}
				class := health.Classify(*first.Failure)
				if class == task.Unknown && first.Kind == model.Retry && b.CLI.Program() == "opencode" {
					class = task.Transient // its log has no status, and the supervisor takes a retry at its word
				}
				if c.name == "quota" && class == task.RateLimit && b.CLI.Name == "qwen" {
					class = task.Quota // Its log has only the status, which the two share.
				}
				if !slices.Contains(c.want, class) {
					b.Errorf("%+v is classed as %s", *first.Failure, class)
				}
				if n := len(b.Model.Requests()); n > 6 {
					b.Errorf("it took %d requests", n)
				}
				gaveUp := first.Kind == model.Failed || awaitEnd
				if gaveUp && (c.name == "auth" || c.name == "quota" || c.name == "overflow") {
					b.Record(c.name, events)
				}
			})
		})
	}
}
