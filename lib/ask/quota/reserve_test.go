package quota

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"fleetkit/lib/model"
)

var floored = model.Member{Steering: model.Steering{Floor: model.Floor{MinPercent: 20}}}

func TestCostOfARequest(t *testing.T) {
	at := func(used float64) model.Quota { return said(session(used, time.Hour)) }
	first := Table{}.NoteRequests(work, at(50), 1, now)
	measured := first.NoteRequests(work, at(52), 4, now)
	asked := func(busy bool) Table {
		later := now.Add(time.Second)
		return measured.Replace(work, Answer{Quotas: []model.Quota{at(54)}, Asked: later, Busy: busy}, later)
	}
	forged := at(50)
	forged.Windows[0].Cost = model.Cost{Percent: 9, Requests: 9}
	for name, c := range map[string]struct {
		table Table
		want  model.Cost
	}{
		"one report":               {first, model.Cost{}},
		"a harness's own figure":   {Table{}.NoteRequests(work, forged, 1, now), model.Cost{}},
		"two":                      {measured, model.Cost{Percent: 0.5, Requests: 4}},
		"a late report":            {measured.NoteRequests(work, at(51), 4, now), model.Cost{Percent: 0.25, Requests: 8}},
		"after a pause":            {measured.NoteRequests(work, at(70), 1, now.Add(MaxAge)), model.Cost{Percent: 0.5, Requests: 4}},
		"a report of another":      {measured.NoteRequests(work, said(window("7d", 9, week, week)), 1, now), model.Cost{Percent: 0.5, Requests: 4}},
		"asked, with none at work": {asked(false), model.Cost{Percent: 0.5, Requests: 4}},
		"asked, with some at work": {asked(true), model.Cost{Percent: 1, Requests: 4}},
		"after the reset":          {measured.NoteRequests(work, said(session(1, 6*time.Hour)), 1, now.Add(time.Hour)), model.Cost{}},
	} {
		if got := c.table.Find(work, "").Windows[0].Cost; got != c.want {
			t.Errorf("%s: the cost is %+v, want %+v", name, got, c.want)
		}
	}
}

func TestReserve(t *testing.T) {
	for name, c := range map[string]struct {
		used, cost    float64
		others        int
		held, crowded bool
	}{
		"no cost is known":          {used: 79, others: 9},
		"just enough for one":       {used: 76, cost: 2},
		"too little for one":        {used: 77, cost: 2, held: true},
		"too little, among others":  {used: 77, cost: 2, others: 1, held: true},
		"just enough for three":     {used: 68, cost: 2, others: 2},
		"too little for three":      {used: 69, cost: 2, others: 2, held: true, crowded: true},
		"a cost that is incredible": {used: 70, cost: 60},
	} {
		w := session(c.used, time.Hour)
		w.Cost.Percent = c.cost
		hold := Assess(Reading{Quota: said(w), Agents: c.others}, floored, Policy{}, now).Hold
		if held := hold != nil; held != c.held || (held && hold.Crowded != c.crowded) {
			t.Errorf("%s: the hold is %+v", name, hold)
		}
	}
}

// Agents start, make requests and report them in a random order. One that is told to stop
// makes one more request, and the harness is then asked.
func TestFloorIsKeptInAnyOrder(t *testing.T) {
	type agent struct {
		unreported float64 // the figure that came with its latest request, or 0
		stopping   bool
	}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		cost := float64(1+random.IntN(8)) / 4
		jobs := 1 + random.IntN(8)
		used := float64(random.IntN(40))
		table := Table{}.Note(work, said(session(used, time.Hour)), now)
		held := func(others int) bool {
			r := table.Find(work, "")
			r.Agents = others
			return Assess(r, floored, Policy{}, now).Hold != nil
		}
		var agents []agent
		for len(agents) > 0 || !held(0) {
			i := random.IntN(jobs)
			switch {
			case i >= len(agents):
				if !held(len(agents)) {
					agents = append(agents, agent{})
				}
			case agents[i].stopping:
				used += cost
				answer := Answer{Quotas: []model.Quota{said(session(used, time.Hour))}, Asked: now, Busy: true}
				table = table.Replace(work, answer, now)
				agents = slices.Delete(agents, i, i+1)
			case agents[i].unreported == 0:
				used += cost
				agents[i].unreported = used
			default:
				table = table.NoteRequests(work, said(session(agents[i].unreported, time.Hour)), 1, now)
				agents[i] = agent{stopping: held(len(agents) - 1)}
			}
		}
		if used > 80 || used <= 80-maxReserve {
			t.Errorf("seed %d: %d agents at %g%% a request have used %g%%", seed, jobs, cost, used)
		}
	}
}
