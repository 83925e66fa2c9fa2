package opencode_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestOpencodeGoesOnAfterARefusal(t *testing.T) {
	harnesstest.WithOptional(t, "opencode", func(b *harnesstest.Bench) {
		t.Setenv("OPENCODE_CONFIG_CONTENT", `{"agent": {"build": {"prompt": "Mind the otter."}}, /* a comment */}`)
		outside := "run cat " + b.Home + "/notes.txt\n"
		b.Run(outside+"write a.txt text\nsay Did without.", harness.Request{}, nil).Answered(t, "Did without.")
		if !b.LastRequest().Mentions("Mind the otter.") {
			t.Error("the user's own settings were lost")
		}
		events := b.Run(outside+"say I gave up.", harness.Request{}, nil)
		if e := events.Last(); e.Kind != model.Failed || e.Failure.Code != model.Denied {
			t.Fatal("the turn did not end as denied")
		}
		b.Record("denied", events)
	})
}

// TestOpencodeDoesNotWaitForNpm has a registry that is down. Our plugin is loaded only when npm has given up.
func TestOpencodeDoesNotWaitForNpm(t *testing.T) {
	harnesstest.WithOptional(t, "opencode", func(b *harnesstest.Bench) {
		var asked atomic.Int32
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			asked.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		defer registry.Close()
		t.Setenv("npm_config_offline", "false")
		t.Setenv("npm_config_registry", registry.URL)
		events := b.Run("run echo retries=$npm_config_fetch_retries.", harness.Request{}, nil)
		if output := events.Ended(t, model.Runs).Output; !strings.Contains(output, "retries=.") {
			t.Errorf("the agent's shell has %s", output)
		}
		if asked.Load() != 1 {
			t.Errorf("npm asked %d times", asked.Load())
		}
	})
}

func TestOpencodeTakesSettingsWithComments(t *testing.T) {
	for settings, valid := range map[string]bool{"// mine\n{\"model\": \"a//b\",}": true, "[]": false, "{": false} {
		t.Setenv("OPENCODE_CONFIG_CONTENT", settings)
		if _, err := harnesstest.Load(t, "{}", "opencode").Argv(harness.Request{}); (err == nil) != valid {
			t.Errorf("%s gives %v", settings, err)
		}
	}
}
