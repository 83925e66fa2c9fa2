package ask

import (
	"context"
	"errors"
	"testing"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/harness"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

const (
	down    = "503 Service Unavailable"
	badKey  = "401 that API key is not valid"
	noModel = "404 no such model"
	tooLong = "the prompt is too long"
)

func TestWhoIsAskedAfterAFailure(t *testing.T) {
	for name, c := range map[string]struct {
		events      []model.Event
		first, next []string // the models that this run asks, and the run after it
	}{
		"transient":             {[]model.Event{failure(down)}, []string{"a", "a", "b"}, []string{"b"}},
		"short rate limit":      {[]model.Event{failure("rate limit; try again in 5ms")}, []string{"a", "a", "b"}, nil},
		"long rate limit":       {[]model.Event{failure("rate limit; try again in 40m")}, []string{"a", "b"}, []string{"b"}},
		"missing model":         {[]model.Event{failure(noModel)}, []string{"a", "b"}, []string{"b"}},
		"whole account":         {[]model.Event{failure(badKey)}, []string{"a", "c"}, []string{"c"}},
		"refusal":               {[]model.Event{failure("blocked by the content policy")}, []string{"a", "b"}, []string{"a"}},
		"unknown":               {[]model.Event{failure("boom")}, []string{"a", "b"}, []string{"a"}},
		"own retry, hard":       {[]model.Event{retry(badKey)}, []string{"a", "c"}, []string{"c"}},
		"own retries, soft":     {[]model.Event{retry(down), retry(down)}, []string{"a", "b"}, []string{"b"}},
		"own retry is the one":  {[]model.Event{retry(down), failure(down)}, []string{"a", "b"}, []string{"b"}},
		"own retries that work": {[]model.Event{retry(down), tokens(1), retry(down), done("ok")}, []string{"a"}, []string{"a"}},
		"talk of limits":        {[]model.Event{tool("", badKey), done("429: usage limit reached")}, []string{"a"}, []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", "one:a", "one:b", "two:c")
			r.play("a", c.events...)
			r.answers("BRIEF", c.first...)
			if got, want := len(r.ledger(ledger.Fallback)), min(len(c.first)-1, 1); got != want {
				t.Errorf("%d fallback lines, want %d", got, want)
			}
			if c.next != nil {
				r.sibling().answers("BRIEF", c.next...)
			}
		})
	}
}

func TestOwnRetriesRunOnWithoutAFallback(t *testing.T) {
	r := newRig(t, "", "one:a")
	r.play("a", retry(down), retry(down), retry(down), done("ok"))
	r.answers("BRIEF", "a")
}

func TestSilenceDuringOwnRetriesIsThatFailure(t *testing.T) {
	r := newRig(t, `, "watchdogs": {"stream": "500ms"}`, "one:a")
	r.play("a", retry(down))
	if _, err := r.turn("BRIEF"); !errors.As(err, &Cooling{}) || r.journal.history.Attempts[0].KilledBy != "" {
		t.Fatalf("got %v with %+v", err, r.journal.history.Attempts)
	}
}

func TestRefusalHasNoFailback(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", failure("the request was flagged"))
	r.answers("BRIEF", "a", "b")
	r.answers("MORE", "b")
	r.journal.history.Forgive()
	r.answers("MORE", "a", "b")
}

func TestFailback(t *testing.T) {
	for failback, want := range map[routing.Failback]string{routing.Auto: "a", routing.Sticky: "b"} {
		r := newRig(t, "", "one:a", "one:b")
		r.adjust = func(a *Asker) {
			a.Generation = &routing.Generation{Dispatch: &routing.Dispatch{Failback: failback, ProbeMinutes: 1e-9}}
		}
		r.play("a", failure(noModel))
		r.play("a", done("back"))
		r.answers("BRIEF", "a", "b")
		r.answers("MORE", want)
		if table, _ := health.Read(r.home); (len(table) == 0) != (want == "a") {
			t.Errorf("%s: the cooldowns are %+v", failback, table)
		}
	}
}

func TestOneRunProbes(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	check(t, health.Update(r.home, func(health.Table) health.Table {
		over := time.Now().Add(-time.Second)
		return health.Table{{Key: health.KeyOf("one", "", "a"), Class: task.Transient, Failed: over, Until: over}}
	}))
	other, prober := r.sibling(), r.asker()
	prober.Open = func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
		other.answers("BRIEF", "b")
		return r.open(h, req)
	}
	_, err := prober.Turn(t.Context(), Prompt{Text: "BRIEF", Purpose: task.Work})
	check(t, err)
	r.hasAsked("a")
	other.answers("MORE", "a")
}

func TestIncurableChainFailsAtOnce(t *testing.T) {
	r := newRig(t, "", "one:a", "two:b")
	r.play("a", failure(badKey))
	r.play("b", failure("boom"))
	r.fails("no-model", "a", "b")
	r.fails("no-model")
	check(t, sleep(t.Context(), 2*time.Millisecond)) // records count in milliseconds
	r.journal.history.Forgive()
	r.fails("no-model", "b", "a")
}

func TestWaitsAndGivesUp(t *testing.T) {
	r := newRig(t, `, "recovery": {"pause": "0s", "first_wait": "1ms", "wait": "20ms", "max_wait": "40ms", "give_up": "1h"}`, "one:a")
	for range 4 {
		r.play("a", failure(down))
	}
	r.play("a", done("at last"))
	reply, err := r.turn("BRIEF")
	for cooling := (Cooling{}); errors.As(err, &cooling); reply, err = r.turn("BRIEF") {
		check(t, sleep(t.Context(), time.Until(cooling.Until)))
	}
	if err != nil || reply.Text != "at last" {
		t.Fatalf("got %+v, %v", reply, err)
	}

	r = newRig(t, "", "one:a")
	r.play("a", failure(down))
	if _, err := r.turn("BRIEF"); !errors.As(err, &Cooling{}) {
		t.Fatal(err)
	}
	r.clearCooldowns()
	r.journal.history.Recovery.Waiting = r.journal.history.Recovery.Waiting.Add(-24 * time.Hour)
	r.fails("gave-up", "a", "a")
}

func TestStopIsNeverRetried(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", session("s"), tool(model.Runs, "x"))
	stop := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	a := r.asker()
	a.Open = func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
		defer cancel(stop)
		return r.open(h, req)
	}
	if _, err := a.Turn(ctx, Prompt{Text: "BRIEF", Purpose: task.Work}); !errors.Is(err, stop) {
		t.Fatal(err)
	}
	r.hasAsked("a")
	r.plays = nil
	r.answers("OTHER", "a")
	r.told(0, "s", "interrupted", "OTHER")

	r = newRig(t, "", "one:a", "one:b")
	r.play("a", failure("the turn was aborted"))
	r.fails("aborted", "a")
}

func TestOverflow(t *testing.T) {
	r := newRig(t, "", "one:a", "one:tiny", "one:roomy")
	for i, window := range []int64{100, 10, 1000} {
		r.chain[i].ContextWindow = window
	}
	r.play("a", session("s"), tool("", "x"), failure(tooLong))
	r.play("roomy", failure(tooLong))
	r.fails("context-overflow", "a", "roomy", "roomy", "a") // the first has yet to be asked in a new conversation
	r.told(1, "s", "!HANDOVER")
	r.told(2, "", "HANDOVER", "BRIEF")

	r = newRig(t, "", "one:a")
	r.adjust = func(a *Asker) { a.Fingerprint = func() string { return string(rune('0' + len(r.asked))) } }
	for range 3 {
		r.play("a", failure(tooLong))
	}
	r.play("a", done("ok"))
	r.answers("BRIEF", "a", "a", "a", "a") // each conversation changed the worktree
}

func TestOverflowAfterWorkIsBelieved(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", session("s"), tool("", "x"), failure(tooLong))
	r.fails("context-overflow", "a", "a")
}

func TestRetiredModelIsResolvedAnew(t *testing.T) {
	r := newRig(t, "", "one:old", "one:gone")
	r.chain[0].Role = "best"
	r.index(`{"version": 1, "roles": {"best": {"one": {"model": "new"}}}, "retired": ["old", "gone"]}`)
	r.play("new", failure(noModel))
	r.fails("no-model", "new")
	if skipped := r.journal.history.Attempts[0].Skipped; len(skipped) != 1 || skipped[0].Model != "old" {
		t.Errorf("skipped %+v", skipped)
	}
}
