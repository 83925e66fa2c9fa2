package quota

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

const week = 7 * 24 * time.Hour

var (
	now  = time.Date(2026, 3, 6, 12, 0, 0, 0, time.UTC)
	work = Account{Harness: "claude", Name: "work", Dir: "/work"}
)

func window(name string, used float64, length, left time.Duration) model.Window {
	_, models, _ := strings.Cut(name, " ")
	return model.Window{Name: name, Model: models, Used: used, Length: jsonx.Duration(length), Resets: now.Add(left), Read: now}
}

func session(used float64, left time.Duration) model.Window {
	return window("5h", used, 5*time.Hour, left)
}

func said(windows ...model.Window) model.Quota { return model.Quota{Windows: windows} }

func TestHolds(t *testing.T) {
	opus := window("7d opus", 100, week, 72*time.Hour)
	floor := func(id string, scope model.Word) model.Member {
		return model.Member{Model: id, Steering: model.Steering{Floor: model.Floor{Scope: scope, MinPercent: 20}}}
	}
	lowOpus := window("7d opus", 90, week, 72*time.Hour)
	for name, c := range map[string]struct {
		quota  model.Quota
		member model.Member
		avoid  bool
		want   time.Duration // of the hold
	}{
		"unknown":                   {member: floor("", "")},
		"some left":                 {quota: said(session(99, time.Hour))},
		"full":                      {quota: said(session(100, time.Hour)), want: time.Hour},
		"full, and reset":           {quota: said(session(100, 0))},
		"full, with no reset":       {quota: said(model.Window{Used: 100, Read: now}), want: unknownReset},
		"the later of two":          {quota: said(session(100, time.Hour), window("7d", 100, week, 30*time.Hour)), want: 30 * time.Hour},
		"another model's":           {quota: said(opus), member: model.Member{Model: "sonnet"}},
		"its own, by an alias":      {quota: said(opus), member: model.Member{Model: "default", ResolvedID: "Claude-Opus-5"}, want: 72 * time.Hour},
		"overage allowed":           {quota: model.Quota{Windows: []model.Window{session(100, time.Hour)}, Overage: true}},
		"overage avoided":           {quota: model.Quota{Windows: []model.Window{session(100, time.Hour)}, Overage: true}, avoid: true, want: time.Hour},
		"overage on the default":    {quota: model.Quota{Windows: []model.Window{opus}, Overage: true}, avoid: true, want: 72 * time.Hour},
		"above the floor":           {quota: said(session(79.9, time.Hour)), member: floor("", "")},
		"at the floor":              {quota: said(session(80, time.Hour)), member: floor("", ""), want: time.Hour},
		"floor, with no scope":      {quota: said(lowOpus), member: floor("opus", ""), want: 72 * time.Hour},
		"another provider's floor":  {quota: said(session(90, time.Hour)), member: model.Member{Steering: model.Steering{Floor: model.Floor{Provider: "codex", MinPercent: 20}}}},
		"floor on the default":      {quota: said(lowOpus), member: floor("", ""), want: 72 * time.Hour},
		"floor on all models":       {quota: said(lowOpus), member: floor("opus", "all_models")},
		"floor on another's window": {quota: said(lowOpus), member: floor("sonnet", "model:Opus"), want: 72 * time.Hour},
	} {
		var got time.Duration
		if hold := Assess(Reading{Quota: c.quota}, c.member, Policy{AvoidOverage: c.avoid}, now).Hold; hold != nil {
			got = hold.Until.Sub(now)
		}
		if got != c.want {
			t.Errorf("%s: held for %s, want %s", name, got, c.want)
		}
	}
}

var balanced = model.Member{Model: "opus", Steering: model.Steering{Select: "Quota-Balanced"}}

func TestPriority(t *testing.T) {
	hours, days := session(42, 2*time.Hour), window("7d", 17, week, week/2)
	for want, q := range map[float64]model.Quota{
		0.75:  said(hours),
		1.32:  said(days),
		1.30:  said(hours, days),
		-0.14: said(days, window("7d opus", 90, week, week/2)),
		1:     said(model.Window{Length: jsonx.Duration(week), Read: now}),
		100:   said(session(0, time.Second)),
	} {
		if got := *Assess(Reading{Quota: q}, balanced, Policy{}, now).Figures.Priority; got != want {
			t.Errorf("%+v has the priority %v, want %v", q, got, want)
		}
	}
}

func TestRunway(t *testing.T) {
	for _, c := range []struct {
		window model.Window
		want   time.Duration
	}{
		{session(80, 3*time.Hour), 30 * time.Minute},
		{session(40, 3*time.Hour), 0},     // It lasts until the reset.
		{session(50, 280*time.Minute), 0}, // It is too early to say.
	} {
		o := Assess(Reading{Quota: said(c.window)}, model.Member{}, Policy{Horizon: time.Hour}, now)
		if o.Figures.Runway.D() != c.want || o.Short != (c.want > 0) {
			t.Errorf("%+v gives %s, short: %v", c.window, o, o.Short)
		}
	}
}

func TestOrder(t *testing.T) {
	ranked := func(priority float64) Outlook {
		return Outlook{Balanced: true, Figures: &model.Figures{Priority: &priority}}
	}
	unknown, short := Outlook{Balanced: true}, ranked(9)
	short.Short = true
	for _, c := range []struct {
		chain []Outlook
		want  []int
	}{
		{[]Outlook{{}, {}, {}}, []int{0, 1, 2}},
		{[]Outlook{unknown, ranked(-5), ranked(1), ranked(1)}, []int{2, 3, 1, 0}},
		{[]Outlook{ranked(0), {}, ranked(1)}, []int{2, 1, 0}},
		{[]Outlook{ranked(1), short, {}}, []int{0, 2, 1}},
	} {
		if got := Order(c.chain); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestReadingsMerge(t *testing.T) {
	used := func(table Table) (all []float64) {
		for _, w := range table.Find(work, "").Windows {
			all = append(all, w.Used)
		}
		return all
	}
	soon := now.Add(time.Second)
	table := Table{}.Note(work, said(window("7d", 10, week, week), session(81, time.Hour)), now)
	for name, c := range map[string]struct {
		table Table
		want  []float64
	}{
		"a part":             {table.Note(work, said(session(82, time.Hour)), soon), []float64{82, 10}},
		"a late report":      {table.Note(work, said(session(79, time.Hour)), soon), []float64{81, 10}},
		"a later, lower":     {table.Note(work, said(session(5, time.Hour)), now.Add(time.Minute)), []float64{5, 10}},
		"a new period":       {table.Note(work, said(session(1, 6*time.Hour)), soon), []float64{1, 10}},
		"another account":    {table.Note(Account{Harness: "claude"}, said(session(99, time.Hour)), soon), []float64{81, 10}},
		"an answer":          {table.Replace(work, Answer{Quotas: []model.Quota{said(session(3, time.Hour))}, Asked: soon}, soon), []float64{3}},
		"an answer of none":  {table.Replace(work, Answer{Asked: soon}, soon), nil},
		"the clock set back": {table.Note(work, said(session(5, time.Hour)), now.Add(-time.Hour)), []float64{5}},
		"a failed question":  {table.Replace(work, Answer{Err: errors.New("no"), Asked: soon}, soon), []float64{81, 10}},
	} {
		if got := used(c.table); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestEased(t *testing.T) {
	before := Table{}.Note(work, said(session(80, time.Hour)), now)
	for w, want := range map[model.Window]bool{
		session(80, time.Hour): false, session(90, time.Hour): false, session(70, time.Hour): true, session(80, time.Minute): true,
	} {
		if got := (Table{}).Note(work, said(w), now).Eased(before, now); got != want {
			t.Errorf("%+v: eased is %v", w, got)
		}
	}
}

func TestStale(t *testing.T) {
	table := Table{}.Note(work, said(session(50, time.Minute)), now)
	failed := table.Replace(work, Answer{Err: errors.New("no"), Asked: now.Add(2 * time.Minute)}, now)
	for name, c := range map[string]struct {
		table Table
		after time.Duration
		want  bool
	}{
		"never read":           {nil, 0, true},
		"just read":            {table, time.Second, false},
		"reset since":          {table, time.Minute, true},
		"read in the future":   {table, -2 * time.Minute, true},
		"asked in vain":        {failed, 3 * time.Minute, false},
		"asked a while before": {failed, 2*time.Minute + MaxAge, true},
	} {
		if got := c.table.Stale(work, MaxAge, now.Add(c.after)); got != c.want {
			t.Errorf("%s: stale is %v", name, got)
		}
	}
}

func TestExpiredOverageEasesNothing(t *testing.T) {
	paid := said(session(100, time.Minute), window("7d", 90, week, time.Hour))
	paid.Overage = true
	table, later := Table{}.Note(work, paid, now), now.Add(2*time.Minute)
	if table.Eased(Table{table[0].At(later)}, later) {
		t.Error("a run that waits at its floor would be woken again and again")
	}
}

func TestPartialReportKeepsOverage(t *testing.T) {
	paid := said(session(100, time.Hour))
	paid.Overage = true
	table := Table{}.Note(work, paid, now).Note(work, said(window("7d spark", 3, week, week)), now)
	if !table.Find(work, "").Overage {
		t.Error("a report on another window has ended the overage")
	}
}
