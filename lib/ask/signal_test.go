package ask

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

func signalled() model.Event {
	return model.Event{Kind: model.Failed, Failure: &model.Failure{Code: model.Signalled, Message: "503: ended by SIGTERM"}}
}

// isBlameless asserts that no model is cooling or barred, and that no retry or restart is spent.
func (r *rig) isBlameless() {
	r.Helper()
	cooldowns, err := health.Read(r.home)
	check(r.T, err)
	state := r.journal.history.Recovery
	if len(cooldowns) > 0 || len(state.Barred) > 0 || state.Retries > 0 || state.Restarts > 0 {
		r.Errorf("the cooldowns are %+v and the recovery state is %+v", cooldowns, state)
	}
}

// The tests run on synctest's clock, so that the pauses take no time.
func TestSignalsWithNoProgressLoseTheTurnAndBlameNoModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "", "one:a", "one:b")
		r.play("a", session("s"), tool(model.Runs, "x"), signalled())
		r.play("a", signalled())
		began := time.Now()
		r.fails("lost", "a", "a", "a")
		if paused := time.Since(began); paused < 2*time.Second {
			t.Errorf("two pauses took %s", paused)
		}
		r.told(1, "s", takeStock, "!BRIEF")
		r.told(2, "s", takeStock, "!BRIEF")
		r.isBlameless()

		r.plays = nil
		r.answers("BRIEF", "a")
		r.told(0, "s", takeStock, "!BRIEF")
	})
}

func TestSignalsBetweenProgressNeverLoseTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "", "one:a", "one:b")
		r.adjust = func(a *Asker) { a.Fingerprint = func() string { return strconv.Itoa(len(r.asked)) } }
		for range 4 {
			r.play("a", session("s"), signalled())
		}
		r.play("a", done("ok"))
		r.answers("BRIEF", "a", "a", "a", "a", "a")
		r.told(1, "s", takeStock, "BRIEF") // it is warned even though no tool call was seen
	})
}

func TestShutdownDuringThePauseStartsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "", "one:a", "one:b")
		r.play("a", session("s"), tool(model.Runs, "x"), signalled())
		shutdown := errors.New("shutdown")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, shutdown)
		defer cancel()
		if _, err := r.asker().Turn(ctx, Prompt{Text: "BRIEF", Purpose: task.Work}); !errors.Is(err, shutdown) {
			t.Fatal(err)
		}
		r.hasAsked("a")
		r.isBlameless()
	})
}
