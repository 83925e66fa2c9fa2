package tests

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/ladder"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

const (
	tableModels = 10
	tableTasks  = 200
	tableTries  = 4 // of the ladder that learns
)

// resultTable is made-up results: whether each model solves each task.
type resultTable [tableTasks][tableModels]bool

// costOfTry rises by equal ratios from $0.04 to $1.
func costOfTry(m int) float64 { return 0.04 * math.Pow(25, float64(m)/(tableModels-1)) }

// newResultTable lets a model solve a task when its skill and its luck exceed the task's difficulty. Skill
// rises with cost, but not strictly: the cheapest solves about half, and the best about three in four.
// Every fifth task is hard, and most models fail it.
func newResultTable(seed uint64) (table resultTable) {
	random := rand.New(rand.NewPCG(seed, 0))
	var skills [tableModels]float64
	for m := range skills {
		skills[m] = 0.1*float64(m) + 0.15*random.NormFloat64()
	}
	for t := range table {
		difficulty := random.NormFloat64() - 0.5
		if t%5 == 4 {
			difficulty = 2.5
		}
		for m, skill := range skills {
			table[t][m] = skill+0.7*random.NormFloat64() > difficulty
		}
	}
	return table
}

// outcome is how a way of choosing models has done on a whole table.
type outcome struct {
	resolved int
	usd      float64
}

func (o outcome) beats(best outcome) bool { return o.resolved >= best.resolved && o.usd <= best.usd/3 }

// bestModel returns the model that solves the most. Of two that are equal it takes the cheaper.
func (table resultTable) bestModel() (best int, result outcome) {
	for m := range tableModels {
		alone := outcome{usd: tableTasks * costOfTry(m)}
		for _, solves := range table {
			if solves[m] {
				alone.resolved++
			}
		}
		if alone.resolved > result.resolved {
			best, result = m, alone
		}
	}
	return best, result
}

// BenchmarkLadder takes one table through the built binaries three times, each in a new home and as one
// batch. The check is a perfect verifier. The ladder that learns starts from an empty ledger.
func BenchmarkLadder(b *testing.B) {
	table := newResultTable(1)
	best, bestAlone := table.bestModel()
	for _, way := range []struct{ name, models string }{
		{"BestModel", `"default": ` + profilesOf(best)},
		{"Fixed", `"ladder": ` + profilesOf(0, 4, 9)},
		{"Learned", fmt.Sprintf(`"ladder": {"learn": true, "tries": %d, "rungs": %s}`, tableTries, profilesOf(0, 1, 2, 3, 4, 5, 6, 7, 8, 9))},
	} {
		b.Run(way.name, func(b *testing.B) {
			got := runTable(b, table, way.models)
			b.ReportMetric(100*float64(got.resolved)/tableTasks, "%resolved")
			b.ReportMetric(got.usd/tableTasks, "usd/task")
			if way.name == "Learned" && !got.beats(bestAlone) {
				b.Errorf("it gave %+v, and the best model %+v", got, bestAlone)
			}
		})
	}
}

func profilesOf(models ...int) string {
	var profiles []string
	for _, m := range models {
		profiles = append(profiles, fmt.Sprintf(`{"harness": "table", "model": "m%d"}`, m))
	}
	return "[" + strings.Join(profiles, ", ") + "]"
}

func runTable(b *testing.B, table resultTable, models string) (got outcome) {
	s := newSandbox(b)
	s.write("home/config/fleet.json", `{"harnesses": {"table": {"headless": ["agent", "{model}"], "events": "."}}, "jobs": 2}`)
	s.write("home/config/crew-dispatch.json", "{"+models+"}")
	s.write("bin/agent", `#!/bin/sh
cat >/dev/null
if grep -qx "$FLEET_TASK" "$WORK/solves/$1"; then touch right; else touch wrong; fi
cat "$WORK/costs/$1"`)
	for m := range tableModels {
		var solved strings.Builder
		for t, solves := range table {
			if solves[m] {
				fmt.Fprintf(&solved, "t%d\n", t+1)
			}
		}
		s.write(fmt.Sprint("solves/m", m), solved.String())
		s.write(fmt.Sprint("costs/m", m), fmt.Sprintf(`{"type": "usage", "usage": {"input": 1, "usd": %g}}`+"\n", costOfTry(m)))
	}
	s.sh(fmt.Sprintf(`seq %d | sed 's/.*/{"id": "t&", "brief": "Work", "done_when": {"run": "test -f right"}}/' >../tasks.jsonl`, tableTasks))
	s.sh("spawn --finish audit --checks-only ../tasks.jsonl | control wait >/dev/null || [ $? = 1 ]")

	for _, t := range s.runs() {
		got.usd += t.Run.Usage.Dollars()
		switch t.Standing() {
		case task.StandingApproved:
			got.resolved++
		case task.StandingDisapproved:
		default:
			b.Errorf("%s is %s: %s", t.ID, t.Standing(), t.Run.Reason)
		}
	}
	return got
}

// BenchmarkLadderTables shows how much BenchmarkLadder owes to its seed and its tries. It replays 200 tables through
// the ranking alone, one task at a time. A ladder that knows every figure beforehand shows what learning costs.
func BenchmarkLadderTables(b *testing.B) {
	for _, tries := range []int{3, 4, 5, 10} {
		b.Run(fmt.Sprint(tries, "Tries"), func(b *testing.B) {
			const tables = 200
			var met, metKnowing int
			var learned, best outcome
			for seed := range uint64(tables) {
				table := newResultTable(seed + 1)
				_, alone := table.bestModel()
				if table.replay(tries, table.figures()).beats(alone) {
					metKnowing++
				}
				got := table.replay(tries, map[ladder.Model]ladder.Figures{})
				if got.beats(alone) {
					met++
				}
				learned = outcome{learned.resolved + got.resolved, learned.usd + got.usd}
				best = outcome{best.resolved + alone.resolved, best.usd + alone.usd}
			}
			b.ReportMetric(float64(met), "tables-on-target")
			b.ReportMetric(float64(metKnowing), "tables-on-target-knowing")
			b.ReportMetric(100*float64(learned.resolved)/tables/tableTasks, "%resolved")
			b.ReportMetric(100*float64(best.resolved)/tables/tableTasks, "%resolved-by-best")
			b.ReportMetric(learned.usd/best.usd, "x-cost-of-best")
		})
	}
}

// figures returns what a ledger would show if every model had tried every task.
func (table resultTable) figures() map[ladder.Model]ladder.Figures {
	evidence := map[ladder.Model]ladder.Figures{}
	for m := range tableModels {
		id := ladder.Model{ID: fmt.Sprint(m)}
		for _, solves := range table {
			evidence[id] = evidence[id].With(solves[m], new(costOfTry(m)))
		}
	}
	return evidence
}

// replay adds each try to the evidence that it starts with.
func (table resultTable) replay(tries int, evidence map[ladder.Model]ladder.Figures) (got outcome) {
	var rungs []task.Rung
	for m := range tableModels {
		rungs = append(rungs, task.Rung{Number: m, Chain: []model.Member{{Model: fmt.Sprint(m)}}})
	}
	for _, solves := range table {
		open := slices.Clone(rungs)
		for range tries {
			next := ladder.Rank(open, evidence, time.Now())[0]
			open = slices.DeleteFunc(open, func(rung task.Rung) bool { return rung.Number == next.Number })
			cost, passed := costOfTry(next.Number), solves[next.Number]
			evidence[ladder.Model{ID: next.Chain[0].Model}] = next.With(passed, &cost)
			got.usd += cost
			if passed {
				got.resolved++
				break
			}
		}
	}
	return got
}
