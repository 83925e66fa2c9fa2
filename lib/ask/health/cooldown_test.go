package health

import (
	"os"
	"slices"
	"testing"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

var opus = KeyOf("claude", "", "claude-opus-5")

func outage(k Key, class task.Class, message string, now time.Time) Outage {
	return Outage{Key: k, Failure: task.Failure{Class: class, Message: message}, Asked: now, Now: now, Probe: 15 * time.Minute}
}

func TestWhatACooldownCovers(t *testing.T) {
	sonnet, big := KeyOf("claude", "", "claude-sonnet-5"), KeyOf("pi", "", "acme/big")
	for _, c := range []struct {
		failed  Key
		class   task.Class
		message string
		other   Key
		covered bool
	}{
		{opus, task.Auth, "", sonnet, true},
		{opus, task.Auth, "", KeyOf("claude", "/work", "claude-sonnet-5"), false},
		{opus, task.Quota, "Claude's 5-hour limit is reached", sonnet, true},
		{opus, task.Quota, "The weekly Opus limit is reached", sonnet, false},
		{opus, task.Quota, "No more of this model today", sonnet, false},
		{opus, task.Auth, "401 Claude-Opus-5 was free until last week", sonnet, false},
		{big, task.Auth, "401 a big mistake in the key", KeyOf("pi", "", "acme/small"), true},
		{opus, task.Transient, "", sonnet, false},
		{big, task.Billing, "", KeyOf("pi", "", "acme/small"), true},
		{big, task.Billing, "", KeyOf("pi", "", "other/big"), false},
		{big, task.Billing, "", KeyOf("omp", "", "acme/big"), false},
		{KeyOf("mine", "", "a"), task.Quota, "You hit a usage limit", KeyOf("mine", "", "b"), true},
	} {
		table := Table{}.Cool(outage(c.failed, c.class, c.message, noon), home.Defaults().Recovery)
		if table.Find(c.failed) == nil || (table.Find(c.other) != nil) != c.covered {
			t.Errorf("%+v gives %+v", c, table)
		}
	}
}

// waits returns the waits of a run whose only model never comes back.
func waits(r home.Recovery, start time.Time, chance float64) (all []time.Duration) {
	var table Table
	var state task.Recovery
	for now := start; ; {
		if len(Choices([]Standing{{Cooldown: table.Find(opus)}}, state, now, now)) > 0 {
			o := outage(opus, task.Transient, "", now)
			o.Chance = chance
			table = table.Cool(o, r)
		}
		wake := Wake([]Standing{{Cooldown: table.Find(opus)}}, &state, r, now)
		if wake.IsZero() {
			return all
		}
		all, now = append(all, wake.Sub(now)), wake
	}
}

func TestWaitsDoubleAndEnd(t *testing.T) {
	const m, h = time.Minute, time.Hour
	r := home.Defaults().Recovery
	r.Hourly = false
	want := []time.Duration{5 * time.Second, 15 * m, 30 * m, h, 2 * h, 4 * h, 5 * h, 5 * h, 5 * h, h + 15*m - 5*time.Second}
	if got := waits(r, noon, 0); !slices.Equal(got, want) {
		t.Errorf("waited %v, want %v", got, want)
	}
	if got := waits(r, noon, 1); got[0] != 5500*time.Millisecond || got[1] <= want[1] || got[1] > want[1]*11/10 {
		t.Errorf("with jitter it waited %v", got)
	}

	r.Hourly = true
	now, onTheHour := noon.Add(20*m), 0
	for _, wait := range waits(r, now, 0) {
		now = now.Add(wait)
		if now.Minute() == 0 && now.Second() == 30 {
			onTheHour++
		}
	}
	if onTheHour != 24 {
		t.Errorf("%d tries just after the hour, want 24", onTheHour)
	}
}

func TestFailuresAtOnceAreOneStep(t *testing.T) {
	r, table := home.Defaults().Recovery, Table{}
	for i := range 4 {
		o := outage(opus, task.Transient, "", noon.Add(time.Duration(i)*2*time.Second))
		o.Asked = noon.Add(-time.Second)
		table = table.Cool(o, r)
	}
	if len(table) != 1 || !table[0].Retry.Equal(noon.Add(5*time.Second)) {
		t.Errorf("got %+v", table)
	}
}

func TestKnownResetIsWaitedForHoweverFar(t *testing.T) {
	r, reset := home.Defaults().Recovery, noon.Add(6*24*time.Hour)
	o := outage(opus, task.RateLimit, "", noon)
	o.RetryAt = reset
	table := Table{}.Cool(o, r).Cool(outage(opus, task.Transient, "", noon.Add(time.Second)), r)
	chain, state := []Standing{{Cooldown: table.Find(opus)}}, task.Recovery{Waiting: noon.Add(-30 * time.Hour)}
	if wake := Wake(chain, &state, r, noon); !wake.Equal(reset) {
		t.Errorf("wakes at %s", wake)
	}
	for at, want := range map[time.Time]int{reset.Add(-time.Second): 0, reset: 1} {
		if got := Choices(chain, state, at, at); len(got) != want {
			t.Errorf("at %s the choices are %v", at, got)
		}
	}
}

func TestProbeIsClaimedOnce(t *testing.T) {
	h, err := home.Find(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	fail := func() Cooldown {
		err := Update(h, func(table Table) Table {
			return table.Cool(outage(opus, task.Transient, "", time.Now()), home.Defaults().Recovery)
		})
		table, _ := Read(h)
		if err != nil || len(table) != 1 {
			t.Fatalf("got %+v, %v", table, err)
		}
		return table[0]
	}
	seen := fail()
	first, _ := Claim(h, seen)
	if second, _ := Claim(h, seen); first == nil || second != nil {
		t.Fatalf("the claims are %v and %v", first, second)
	}
	fail()
	first.Release()
	if late, _ := Claim(h, seen); late != nil {
		t.Error("a run may probe again what has just been probed")
	}

	if err := os.WriteFile(h.State("cooldowns.json"), []byte(`{"version":1,"cool`), 0o600); err != nil {
		t.Fatal(err)
	}
	fail() // a damaged file stops no run
}

func TestLimitOfOneModelBehindAnAlias(t *testing.T) {
	alias, sonnet := KeyOf("claude", "", "default"), KeyOf("claude", "", "sonnet")
	byName := outage(alias, task.Quota, "You've hit your Opus limit", noon)
	byWindow := outage(alias, task.Quota, "You've hit your limit", noon)
	byName.ResolvedID = "claude-opus-5"
	byWindow.Limit = &model.Window{Model: "opus"}
	for _, o := range []Outage{byName, byWindow} {
		if table := (Table{}).Cool(o, home.Defaults().Recovery); table.Find(alias) == nil || table.Find(sonnet) != nil {
			t.Errorf("%+v gives %+v", o, table)
		}
	}
}

func TestQuotaWithNoResetIsProbedSoonOnce(t *testing.T) {
	var table Table
	now := noon
	for _, want := range []time.Duration{time.Minute, 15 * time.Minute} {
		table = table.Cool(outage(opus, task.Quota, "You have hit your usage limit", now), home.Defaults().Recovery)
		if got := table[0].Until.Sub(now); got != want {
			t.Errorf("it cools for %s, want %s", got, want)
		}
		now = table[0].Until
	}
}

func TestBriefQuotaIsRetriedWithinAMinute(t *testing.T) {
	r := home.Defaults().Recovery
	overdue := outage(opus, task.Quota, "Your 5-hour limit is reached", noon)
	overdue.Limit = &model.Window{Name: "5h"}
	for _, o := range []Outage{outage(opus, task.Quota, "You have hit your usage limit", noon), overdue} {
		var table Table
		for _, want := range []time.Duration{5 * time.Second, time.Minute, 14 * time.Minute} {
			table = table.Cool(o, r)
			if got := table[0].Retry.Sub(o.Now); got != want {
				t.Errorf("%q: a run with no other model waits %s, want %s", o.Message, got, want)
			}
			o.Asked, o.Now = table[0].Retry, table[0].Retry
		}
	}
}

func TestAnotherModelsErrorDoesNotRewriteACooldown(t *testing.T) {
	r, sonnet := home.Defaults().Recovery, KeyOf("claude", "", "claude-sonnet-5")
	errs := []task.Failure{
		{Class: task.Quota, RetryAt: noon.Add(time.Hour)}, {Class: task.Quota, RetryAt: noon.Add(100 * time.Hour)},
		{Class: task.Quota}, {Class: task.Billing},
	}
	for _, first := range errs {
		for _, second := range errs {
			a, b := outage(opus, "", "", noon), outage(sonnet, "", "", noon.Add(time.Second))
			a.Failure, b.Failure = first, second
			table := Table{}.Cool(a, r).Cool(b, r)
			for _, o := range []Outage{a, b} {
				s := table.Standing(o.Key)
				if s.Inferred || s.Cooldown.Class != o.Class || s.Cooldown.Known != s.Cooldown.Until.Equal(o.RetryAt) {
					t.Errorf("after %+v and %+v, %s has %+v", first, second, o.Key, s.Cooldown)
				}
			}
		}
	}
}

// The first release did not list the models that had failed, so its cooldowns hold for them all.
func TestCooldownOfTheFirstRelease(t *testing.T) {
	h, err := home.Find(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const released = `{"version":1,"cooldowns":[{"harness":"claude","model":"*","class":"quota","message":"Weekly limit","since":"2020-01-01T00:00:00Z",` +
		`"failed":"2020-01-01T00:00:00Z","known":true,"until":"2200-01-01T00:00:00Z","retry":"2200-01-01T00:00:00Z"}]}` + "\n"
	path := h.State("cooldowns.json")
	if err := disk.Write(path, []byte(released), disk.PrivateFile); err != nil {
		t.Fatal(err)
	}
	err = Update(h, func(table Table) Table {
		if s := table.Standing(opus); s.Inferred || s.Cooldown.Until.Year() != 2200 {
			t.Errorf("got %+v", s)
		}
		return table
	})
	if written, _ := os.ReadFile(path); err != nil || string(written) != released {
		t.Errorf("it is written back as %s, %v", written, err)
	}
}
