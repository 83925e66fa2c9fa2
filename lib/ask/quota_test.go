package ask

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/ask/quota"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

const weekly = "weekly usage limit reached; it resets in 3 hours"

// reset is two hours ahead, and not on a whole minute.
var reset = time.Now().Add(2 * time.Hour).Truncate(time.Minute).Add(40 * time.Second)

func used(percent float64) model.Event {
	window := model.Window{Name: "5h", Used: percent, Length: jsonx.Duration(5 * time.Hour), Resets: reset}
	return model.Event{Kind: model.Metered, Quota: &model.Quota{Windows: []model.Window{window}}}
}

func (r *rig) hasUsed(harness string, percent float64) {
	check(r.T, quota.Update(r.home, func(t quota.Table) quota.Table {
		return t.Note(quota.Account{Harness: harness}, *used(percent).Quota, time.Now())
	}))
}

// waits takes a turn that must end in a wait after asking the given models.
func (r *rig) waits(models ...string) Cooling {
	r.Helper()
	r.asked = nil
	_, err := r.turn("BRIEF")
	cooling, ok := errors.AsType[Cooling](err)
	if !ok {
		r.Fatalf("got %v, want a wait", err)
	}
	r.hasAsked(models...)
	return cooling
}

func TestMemberCooledByInferenceIsTriedOnce(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b", "one:c")
	for _, id := range []string{"a", "b", "c"} {
		r.play(id, failure(weekly))
	}
	_ = r.waits("a", "b", "c")
	_ = r.sibling().waits()

	r = newRig(t, "", "one:a", "one:b")
	r.play("a", failure(badKey))
	r.play("b", failure(badKey))
	r.fails("no-model", "a", "b")
	r.sibling().fails("no-model")
}

func TestWrongInferenceNarrowsTheCooldown(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b", "two:c")
	r.play("a", failure(weekly))
	r.play("c", failure(noModel))
	r.answers("BRIEF", "a", "c", "b")
	r.sibling().answers("BRIEF", "b")
	table, err := health.Read(r.home)
	check(t, err)
	if own := table.Find(health.KeyOf("one", "", "a")); own == nil || own.Model != "a" || !own.Known {
		t.Errorf("the cooldowns are %+v", table)
	}
}

func TestOwnFailureOutweighsAnInference(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", failure(weekly))
	r.play("b", failure(down))
	if wait := time.Until(r.waits("a", "b").Until); wait > time.Hour {
		t.Errorf("it waits %s for a model that was only down", wait)
	}
}

func TestHarnessDoesNotRetryATrial(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", failure(weekly))
	r.play("b", retry(down), done("ok"))
	_ = r.waits("a", "b")
}

func TestTrialThatIsAnsweredEarnsItsRetry(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", failure(weekly))
	r.play("b", tool("", "x"), failure(down))
	r.play("b", done("ok"))
	r.answers("BRIEF", "a", "b", "b")
}

func TestFullWindowExplainsARefusal(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", used(100), failure("Your workspace is out of credits."))
	if cooling := r.waits("a"); !cooling.Until.Equal(reset) || cooling.Lifted(r.home) {
		t.Errorf("it waits until %s, want %s; lifted: %v", cooling.Until, reset, cooling.Lifted(r.home))
	}

	r = newRig(t, "", "one:a")
	r.play("a", used(50), failure("Your workspace is out of credits."))
	r.fails("no-model", "a")
}

func TestFullAccountIsLeftOnlyForAnother(t *testing.T) {
	r := newRig(t, "", "one:a")
	r.play("a", session("s"), used(100), tool("", "x"), done("ok"))
	r.answers("BRIEF", "a")
	_ = r.sibling().waits()

	r = newRig(t, "", "one:a", "two:b")
	r.play("a", session("s"), used(100), tool("", "x"))
	r.answers("BRIEF", "a", "b")
	r.told(1, "", "HANDOVER", "BRIEF")
}

func TestFloorStopsAnAgentBetweenTools(t *testing.T) {
	r := newRig(t, "", "one:a")
	r.chain[0].Floor.MinPercent = 20
	r.play("a", session("s"), used(79), tool("", "x"), used(80))
	r.play("a", done("ok"))
	cooling := r.waits("a")
	if !cooling.Until.Equal(reset) || cooling.Lifted(r.home) {
		t.Errorf("got %+v", cooling)
	}
	check(t, quota.Forget(r.home))
	if !cooling.Lifted(r.home) {
		t.Error("a run that was about to wait would sleep until the reset")
	}
	r.answers("BRIEF", "a")
	r.told(0, "s", takeStock, goOn, "!BRIEF")
}

func TestAnswerThatBeatsTheInterruptStands(t *testing.T) {
	r := newRig(t, "", "one:a")
	r.chain[0].Floor.MinPercent = 20
	r.play("a", used(90), tool("", "x"), done("ok"))
	r.answers("BRIEF", "a")
}

func TestBalancedRunKeepsItsMember(t *testing.T) {
	r := newRig(t, "", "one:a", "two:b")
	for i := range r.chain {
		r.chain[i].Select = model.QuotaBalanced
	}
	r.hasUsed("one", 40)
	r.hasUsed("two", 10)
	r.answers("BRIEF", "b")
	if a := r.journal.history.Attempts[0]; a.Quota.Priority == nil || !strings.Contains(a.Skipped[0].Reason, "5h 40% used") {
		t.Errorf("the record has %+v", a)
	}
	r.hasUsed("two", 55)
	r.answers("MORE", "b")
	r.sibling().answers("BRIEF", "a")
}

func TestShortAccountIsALastResort(t *testing.T) {
	r := newRig(t, "", "one:a", "two:b")
	r.hasUsed("one", 90)
	r.sibling().answers("BRIEF", "a")
	r.adjust = func(a *Asker) {
		a.Generation = &routing.Generation{Dispatch: &routing.Dispatch{ProbeMinutes: 15, HorizonMinutes: "60"}}
	}
	r.play("b", failure(noModel))
	r.answers("BRIEF", "b", "a")
}

// pi tells no quota, so nothing is run for it here.
func TestWhichFailuresMoveToAnotherAccount(t *testing.T) {
	for message, want := range map[string][]string{weekly: {"x", "y"}, badKey: {"x", "y"}, "boom": {"x", "y"}, "flagged": {"x", ""}, down: {"x", "x", ""}} {
		accounts := `, "accounts": {"pi": [{"name": "x", "dir": "` + t.TempDir() + `"}, {"name": "y", "dir": "` + t.TempDir() + `"}]}`
		r := newRig(t, accounts, "pi:a", "two:b")
		for range len(want) - 1 {
			r.play("a", session("s"), tool("", "x"), failure(message))
		}
		r.play("a", done("ok"))
		_, err := r.turn("BRIEF")
		check(t, err)
		var got []string
		for _, a := range r.journal.history.Attempts {
			got = append(got, a.Account)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: the accounts are %q, want %q", message, got, want)
		}
		r.told(len(want)-1, "", "HANDOVER") // No account has a transcript to carry.
	}
}

func TestProviderLendsItsQuota(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.chain[0].Provider = "codex"
	r.hasUsed("codex", 100)
	r.answers("BRIEF", "b")
}

func TestRefusalInMidTurnIsOnTheRecord(t *testing.T) {
	r := newRig(t, "", "one:a", "two:b")
	r.play("a", session("s"), tool("", "x"), used(100), failure(weekly))
	r.answers("BRIEF", "a", "b")
	if f := r.journal.history.Attempts[0].Failure; f == nil || !f.RetryAt.Equal(reset) {
		t.Errorf("the failure is %+v", f)
	}
}

// An agent that is interrupted and then chosen again would go on past the floor, a tool call at a time.
func TestInterruptAndChoiceAgree(t *testing.T) {
	opus := used(90)
	opus.Quota.Windows[0].Model = "opus"
	r := newRig(t, "", "one:best")
	r.chain[0].Floor.MinPercent = 20
	r.play("best", model.Event{Kind: model.Started, Session: "s", Model: "opus-5"}, opus, tool("", "x"))
	r.play("best", done("ok"))
	_ = r.waits("best")
}

func TestRoomInTheWindowEndsItsCooldown(t *testing.T) {
	r := newRig(t, "", "one:a")
	r.play("a", used(100), failure(weekly))
	_ = r.waits("a")
	now := time.Now()
	check(t, quota.Update(r.home, func(t quota.Table) quota.Table {
		return t.Replace(quota.Account{Harness: "one"}, quota.Answer{Quotas: []model.Quota{*used(10).Quota}, Asked: now}, now)
	}))
	r.sibling().answers("BRIEF", "a")
}

func TestEndOfOverageIsWaitedOut(t *testing.T) {
	paid := used(100)
	paid.Quota.Overage = true
	r := newRig(t, "", "one:a")
	r.play("a", paid, failure("Your workspace is out of credits."))
	if cooling := r.waits("a"); !cooling.Until.Equal(reset) {
		t.Errorf("it waits until %s, want %s", cooling.Until, reset)
	}
}

func TestLateResetDoesNotFailTheRun(t *testing.T) {
	named := time.Now().Add(-2 * time.Minute).UTC()
	message := "402 out of credits until " + named.Format(time.RFC3339)
	r := newRig(t, "", "one:a")
	check(t, health.Update(r.home, func(health.Table) health.Table {
		return health.Table{{Key: health.KeyOf("one", "", "a"), Class: task.Quota, Message: message, Known: true, Until: named, Retry: named}}
	}))
	r.play("a", failure(message))
	_ = r.waits("a")
}

func TestWindowThatNeverResetsIsGivenUpOn(t *testing.T) {
	r := newRig(t, "", "one:a")
	check(t, quota.Update(r.home, func(t quota.Table) quota.Table {
		return t.Note(quota.Account{Harness: "one"}, model.Quota{Windows: []model.Window{{Name: "plan", Used: 100}}}, time.Now())
	}))
	r.journal.history.Recovery.Waiting = time.Now().Add(-25 * time.Hour)
	r.fails("gave-up")
}

func TestAPIKeyIsNotHeldByASubscription(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "")
	t.Setenv("ANTHROPIC_API_KEY", "")
	r := newRig(t, "", "claude:a")
	r.hasUsed("claude", 100)
	_ = r.waits()
	t.Setenv("ANTHROPIC_API_KEY", "dummy")
	r.answers("BRIEF", "a")
}
