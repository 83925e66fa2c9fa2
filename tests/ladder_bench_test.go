package tests

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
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

	// Values of tries are compared on the tables from trainingSeed on, and this one is judged on those from heldOutSeed on.
	learnedTries = 5
	trainingSeed = 1
	heldOutSeed  = 1001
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

func newResultTables(firstSeed uint64, n int) (tables []resultTable) {
	for i := range uint64(n) {
		tables = append(tables, newResultTable(firstSeed+i))
	}
	return tables
}

// outcome is how a way of choosing models has done on some tasks.
type outcome struct {
	tasks, resolved int
	usd             float64
}

func (o *outcome) add(more outcome) {
	o.tasks += more.tasks
	o.resolved += more.resolved
	o.usd += more.usd
}

func (o outcome) percent() float64 { return 100 * float64(o.resolved) / float64(o.tasks) }

func (o outcome) String() string {
	return fmt.Sprintf("%.1f%% at $%.3f a task", o.percent(), o.usd/float64(o.tasks))
}

// meetsTarget reports whether it resolves as many as the best model, at a third of its cost or less.
func (o outcome) meetsTarget(best outcome) bool {
	return o.resolved >= best.resolved && o.usd <= best.usd/3
}

// bestModel returns the model that solves the most. Of two that are equal it takes the cheaper.
func (table resultTable) bestModel() (best int, result outcome) {
	for m := range tableModels {
		alone := outcome{tasks: tableTasks, usd: tableTasks * costOfTry(m)}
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

// BenchmarkLadder takes five tables through the built binaries on a ladder that learns, and holds their total to the
// target. One table would say little, since the cost of its best model is a matter of chance. The first table is
// also given to that model and to a fixed ladder. The check is a perfect verifier.
func BenchmarkLadder(b *testing.B) {
	tables := newResultTables(heldOutSeed, 5)
	firstBest, firstAlone := tables[0].bestModel()
	single := startTable(b, tables[0], `"default": `+profilesOf(firstBest))
	fixed := startTable(b, tables[0], `"ladder": `+profilesOf(0, 4, 9))
	learning := fmt.Sprintf(`"ladder": {"learn": true, "tries": %d, "rungs": %s}`, learnedTries, profilesOf(0, 1, 2, 3, 4, 5, 6, 7, 8, 9))
	var runs []tableRun
	for _, table := range tables {
		runs = append(runs, startTable(b, table, learning))
	}

	b.Logf("table 1: best model %s, fixed ladder %s", single.waitFor(firstAlone), fixed.wait())
	var best, learned outcome
	for i, table := range tables {
		_, alone := table.bestModel()
		climbed := runs[i].waitFor(table.replay(learnedTries))
		b.Logf("table %d: best model %s, learned ladder %s", i+1, alone, climbed)
		best.add(alone)
		learned.add(climbed)
	}
	b.Logf("in all: best model %s, learned ladder %s", best, learned)
	if !learned.meetsTarget(best) {
		b.Error("the learned ladder misses its target")
	}
}

func profilesOf(models ...int) string {
	var profiles []string
	for _, m := range models {
		profiles = append(profiles, fmt.Sprintf(`{"harness": "table", "model": "m%d"}`, m))
	}
	return "[" + strings.Join(profiles, ", ") + "]"
}

// tableRun is a table on its way through the binaries.
type tableRun struct {
	*sandbox
	shell *exec.Cmd
}

// startTable uses a new home, and so an empty ledger. It takes one task at a time, so that every run gives the same figures.
func startTable(b *testing.B, table resultTable, models string) tableRun {
	s := newSandbox(b)
	s.write("home/config/fleet.json", `{"harnesses": {"table": {"headless": ["agent", "{model}"], "events": "."}}}`)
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
	shell := s.command(fmt.Sprintf(`for n in $(seq %d); do
	printf '{"id": "t%%s", "brief": "Work", "done_when": {"run": "test -f right"}}' "$n" |
		spawn | audit-run --checks-only >/dev/null || [ $? = 1 ] || exit
done 2>../errors`, tableTasks))
	s.must(shell.Start())
	return tableRun{s, shell}
}

func (r tableRun) wait() (got outcome) {
	if err := r.shell.Wait(); err != nil {
		r.Fatalf("%v\n%s", err, r.read("errors"))
	}
	for _, t := range r.runs() {
		got.tasks++
		got.usd += t.Run.Usage.Dollars()
		switch t.Standing() {
		case task.StandingApproved:
			got.resolved++
		case task.StandingDisapproved:
		default:
			r.Errorf("%s is %s: %s", t.ID, t.Standing(), t.Run.Reason)
		}
	}
	return got
}

// waitFor also holds the binaries to what has been worked out without them.
func (r tableRun) waitFor(want outcome) outcome {
	got := r.wait()
	if got.tasks != want.tasks || got.resolved != want.resolved || math.Abs(got.usd-want.usd) > 1e-6 {
		r.Errorf("the binaries gave %s on %d tasks; want %s on %d", got, got.tasks, want, want.tasks)
	}
	return got
}

// BenchmarkLadderReplay takes many more tables through the ranking alone, which BenchmarkLadder shows to
// give the same figures as the binaries. It holds the total of the held-out ones to the target.
func BenchmarkLadderReplay(b *testing.B) {
	const tables = 200
	for _, tries := range []int{3, 4, 5, 10} {
		b.Run(fmt.Sprintf("Training/%dTries", tries), func(b *testing.B) {
			replayTables(b, newResultTables(trainingSeed, tables), tries)
		})
	}
	b.Run("HeldOut", func(b *testing.B) {
		if learned, best := replayTables(b, newResultTables(heldOutSeed, tables), learnedTries); !learned.meetsTarget(best) {
			b.Errorf("the learned ladder gave %s, and the best model %s", learned, best)
		}
	})
}

func replayTables(b *testing.B, tables []resultTable, tries int) (learned, best outcome) {
	var onTarget float64
	for _, table := range tables {
		_, alone := table.bestModel()
		ranked := table.replay(tries)
		if ranked.meetsTarget(alone) {
			onTarget++
		}
		learned.add(ranked)
		best.add(alone)
	}
	b.ReportMetric(learned.percent(), "%resolved")
	b.ReportMetric(best.percent(), "%resolved-by-best")
	b.ReportMetric(learned.usd/best.usd, "x-cost-of-best")
	b.ReportMetric(onTarget, "tables-on-target")
	return learned, best
}

// replay climbs a ladder of all the models, which learns from nothing.
func (table resultTable) replay(tries int) outcome {
	var rungs []task.Rung
	for m := range tableModels {
		rungs = append(rungs, task.Rung{Number: m, Chain: []model.Member{{Model: fmt.Sprint(m)}}})
	}
	got := outcome{tasks: tableTasks}
	evidence := map[ladder.Model]ladder.Figures{}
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
