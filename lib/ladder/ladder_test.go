package ladder

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func rungsOf(ids string) (rungs []task.Rung) {
	for i, id := range strings.Fields(ids) {
		rungs = append(rungs, task.Rung{Number: i + 1, Chain: []model.Member{{Harness: "h", Model: id}}, Unpriced: id == "mute"})
	}
	return rungs
}

func order(rungs []task.Rung, figures map[Model]Figures) string {
	var ids []string
	for _, ranked := range Rank(rungs, figures, now) {
		ids = append(ids, ranked.Chain[0].Model)
	}
	return strings.Join(ids, " ")
}

func TestRank(t *testing.T) {
	figures := map[Model]Figures{
		{"h", "value"}:   {Tries: 8, Passes: 4, Priced: 8, USD: 0.8},
		{"h", "dear"}:    {Tries: 8, Passes: 8, Priced: 8, USD: 8},
		{"h", "poor"}:    {Tries: 38, Priced: 38, USD: 1.9},
		{"h", "free"}:    {Tries: 2, Priced: 2},
		{"h", "freer"}:   {Tries: 2, Passes: 1, Priced: 2},
		{"h", "silent"}:  {Tries: 9, Passes: 9},
		{"h", "busy"}:    {Begun: now.Add(-time.Minute)},
		{"h", "dropped"}: {Begun: now.Add(-2 * patience)},
	}
	for written, want := range map[string]string{
		"poor dear value":      "value dear poor",
		"value new newer":      "new newer value",
		"value free freer":     "freer free value",
		"mute silent poor new": "new poor silent mute",
		"silent busy poor":     "poor busy silent",
		"value dropped":        "dropped value",
	} {
		if got := order(rungsOf(written), figures); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func routed(rule string) ledger.Entry {
	return ledger.Entry{Kind: ledger.Route, About: ledger.About{Project: "/p", RuleText: rule}}
}

func attempt(purpose task.Purpose, id string, usd float64, failure string) ledger.Entry {
	return ledger.Entry{Kind: ledger.Attempt, Purpose: purpose, Harness: "h", Model: id, Usage: model.Usage{USD: &usd}, Message: failure}
}

func TestEvidence(t *testing.T) {
	work := attempt(task.Work, "m", 1, "")
	pass := ledger.Entry{Kind: ledger.Verdict, Verdict: task.Approved}
	fail := ledger.Entry{Kind: ledger.Verdict, Verdict: task.Disapproved}
	aliased := attempt(task.Work, "alias", 1, "")
	aliased.ResolvedID = "m"
	passed, failed := Figures{Tries: 1, Passes: 1, Priced: 1, USD: 1}, Figures{Tries: 1, Priced: 1, USD: 1}

	for name, c := range map[string]struct {
		lines []ledger.Entry
		want  Figures
	}{
		"not judged":         {[]ledger.Entry{work, {Kind: ledger.Verdict, Verdict: task.NoVerdict}}, Figures{}},
		"audits are free":    {[]ledger.Entry{work, attempt(task.Auditing, "m", 5, ""), pass}, passed},
		"reworked":           {[]ledger.Entry{work, fail, attempt(task.Rework, "m", 2, ""), pass}, Figures{Tries: 1, Passes: 1, Priced: 1, USD: 3}},
		"rejected":           {[]ledger.Entry{work, pass, {Kind: ledger.Rejection}}, failed},
		"reverted":           {[]ledger.Entry{work, pass, {Kind: ledger.Landing}, {Kind: ledger.Revert}}, failed},
		"by an alias":        {[]ledger.Entry{aliased, pass}, passed},
		"out of reach":       {[]ledger.Entry{attempt(task.Work, "m", 0, "quota"), attempt(task.Work, "other", 1, ""), fail}, Figures{}},
		"as a fallback":      {[]ledger.Entry{attempt(task.Work, "other", 0, "quota"), work, pass}, passed},
		"hands over":         {[]ledger.Entry{work, attempt(task.Work, "other", 0, ""), pass}, passed},
		"verdict comes late": {[]ledger.Entry{work, routed(""), fail, attempt(task.Work, "other", 9, ""), pass}, failed},
		"another rule":       {[]ledger.Entry{routed(".x"), work, pass}, Figures{}},
		"first release":      {[]ledger.Entry{{Kind: ledger.Route}, work, pass}, Figures{}},
	} {
		var tally Tally
		for _, e := range append([]ledger.Entry{routed("")}, c.lines...) {
			tally.Add(e)
		}
		if got := tally.Evidence()[Scope{}][Model{"h", "m"}]; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

// Whatever is ranked first, a task gets each rung at most once, and as many as its tries.
func TestAClimbTakesEachRungOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := rungsOf("a b c d e f g h i j k mute")
	for range 200 {
		rungs := all[random.IntN(len(all)):]
		tries := 1 + random.IntN(len(rungs))
		route := &task.Route{Ladder: &task.Ladder{Rungs: rungs, Tries: tries}}
		var taken []int
		for {
			figures := map[Model]Figures{}
			for _, rung := range rungs {
				figures[modelOf(rung.Chain[0])] = Figures{Tries: 3, Passes: random.IntN(4), Priced: random.IntN(4), USD: random.Float64()}
			}
			route = route.OnRung(Rank(route.Ladder.Open(), figures, now)[0].Rung)
			route.Ladder.Begun = true
			taken = append(taken, route.Ladder.On)
			if !route.CanClimb() {
				break
			}
			route = route.Climbed()
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(taken))); len(taken) != tries || len(distinct) != tries {
			t.Fatalf("with %d tries it took %v", tries, taken)
		}
	}
}

func TestOnlyTheEndOfALongLedgerIsLearnedFrom(t *testing.T) {
	h := &home.Home{Dir: t.TempDir()}
	pass := ledger.Entry{Kind: ledger.Verdict, Verdict: task.Approved}
	filler := ledger.Entry{Kind: ledger.Kill, Message: strings.Repeat("x", remembered)}
	for _, e := range []ledger.Entry{routed(""), attempt(task.Work, "old", 1, ""), pass, filler, routed(""), attempt(task.Work, "new", 1, ""), pass} {
		if err := ledger.Append(h, e); err != nil {
			t.Fatal(err)
		}
	}
	evidence, err := Read(h)
	if got := evidence[Scope{}]; err != nil || len(got) != 1 || got[Model{"h", "new"}].Passes != 1 {
		t.Errorf("got %+v, %v; want one pass of the new model", got, err)
	}
}
