package tests

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// atSizes runs measure at each size in a sandbox of its own, and reports the time that it returns.
func atSizes(b *testing.B, sizes []int, measure func(b *testing.B, s *sandbox, size int) time.Duration) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			took := measure(b, newSandbox(b), size)
			b.ReportMetric(float64(took), "ns/op")
		})
	}
}

// want fails the benchmark unless a line of sh prints the given value.
func (s *sandbox) want(b *testing.B, script string, value any) {
	b.Helper()
	if got := strings.TrimSpace(s.sh(script)); got != fmt.Sprint(value) {
		b.Fatalf("%s printed %q, want %v", script, got, value)
	}
}

// numberedLines returns format once for each number below n.
func numberedLines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// BenchmarkScaleMarkdown times dispatch-resolve on a task whose contract is one item of many
// lines. The item that starts with a command stays close to being a check at every line, and the
// nested one opens a list within a list for each.
func BenchmarkScaleMarkdown(b *testing.B) {
	for _, item := range []struct{ name, start, line string }{
		{"prose", "It works\n", "and line %d\n"},
		{"command", "`make\n", "%d `x` passes\n"},
		{"nested", "", "%d. "},
	} {
		b.Run(item.name, func(b *testing.B) {
			atSizes(b, []int{20_000, 200_000}, func(b *testing.B, s *sandbox, lines int) time.Duration {
				s.agent("true")
				s.write("long.md", "Fix it\n\nDone when\n- "+item.start+numberedLines(lines, item.line))
				took := s.time("dispatch-resolve ../long.md >../routed")
				s.want(b, `dispatch-resolve ../routed --jq '[.brief, (.done_when | length)]'`, `["Fix it",1]`)
				return took
			})
		})
	}
}

// BenchmarkScaleRun times spawn and control wait on a task that is long in one way: it has
// many statements, many keys that pass through, or a worker whose summary has many lines.
func BenchmarkScaleRun(b *testing.B) {
	sizes := []int{10_000, 100_000}
	run := func(b *testing.B, s *sandbox, fields, answer, count string, want int) time.Duration {
		s.agent("cat >/dev/null; " + answer)
		s.write("task.json", `{`+fields+` "brief": "x"}`)
		took := s.time("spawn ../task.json | control wait >../ended")
		s.needs("jq")
		s.want(b, "jq '"+count+"' ../ended", want)
		return took
	}
	b.Run("statements", func(b *testing.B) {
		atSizes(b, sizes, func(b *testing.B, s *sandbox, n int) time.Duration {
			fields := `"done_when": [` + numberedLines(n, `"statement %d",`) + `"last"],`
			return run(b, s, fields, "echo Done", ".done_when | length", n+1)
		})
	})
	b.Run("keys", func(b *testing.B) {
		atSizes(b, sizes, func(b *testing.B, s *sandbox, n int) time.Duration {
			return run(b, s, numberedLines(n, `"key%d": 1,`), "echo Done", `keys | map(select(startswith("key"))) | length`, n)
		})
	})
	b.Run("summary", func(b *testing.B) {
		atSizes(b, sizes, func(b *testing.B, s *sandbox, n int) time.Duration {
			return run(b, s, "", fmt.Sprint("echo Changed:; seq ", n), `.run.summary.changed | split("\n") | length`, n)
		})
	})
}

// BenchmarkScaleLedger times ten spawns under budget.daily_usd, with a ledger of today's attempts
// that have used the budget up. The spawn before them builds the cache, and is reported apart.
func BenchmarkScaleLedger(b *testing.B) {
	atSizes(b, []int{5000, 50_000, 500_000}, func(b *testing.B, s *sandbox, lines int) time.Duration {
		s.agent("true", `"budget": {"daily_usd": 1}`)
		attempt := `{"version":1,"at":"` + time.Now().UTC().Format(time.RFC3339) + `","kind":"attempt","task":"old%d",` +
			`"purpose":"work","harness":"scripted","usage":{"input":100,"output":20,"usd":0.25}}` + "\n"
		s.write("home/state/ledger.jsonl", numberedLines(lines, attempt))

		first := s.time(`echo '{"brief": "first"}' | spawn`)
		b.ReportMetric(first.Seconds()*1000, "first-spawn-ms")
		took := s.time(`for i in $(seq 10); do echo "{\"brief\": \"task $i\"}" | spawn 2>>../notices; done`)
		s.want(b, fmt.Sprintf(`grep -cF '$%d.00 is spent today' ../notices`, lines/4), 10)
		return took
	})
}

// BenchmarkScaleLearning times five tasks on a ladder that learns from a long ledger. The routing
// before them builds the cache, and is reported apart.
func BenchmarkScaleLearning(b *testing.B) {
	atSizes(b, []int{50_000, 500_000}, func(b *testing.B, s *sandbox, lines int) time.Duration {
		s.agent("true")
		s.write("home/config/crew-dispatch.json", `{"ladder": {"learn": true, "rungs": [{"harness": "scripted"}]}}`)
		start := `{"version":1,"at":"2026-01-01T00:00:00Z","task":"old%[1]d","harness":"scripted",`
		try := start + `"kind":"route","project":"/p"}` + "\n" +
			start + `"kind":"attempt","purpose":"work","usage":{"input":100,"output":20,"usd":0.25}}` + "\n" +
			start + `"kind":"verdict","verdict":"approved","round":1}` + "\n" +
			start + `"kind":"landing"}` + "\n"
		s.write("home/state/ledger.jsonl", numberedLines(lines/4, try))
		s.write("tasks.jsonl", numberedLines(5, `{"id": "t%d", "brief": "x", "done_when": {"run": "true"}}`+"\n"))

		first := s.time("dispatch-resolve ../tasks.jsonl >/dev/null")
		b.ReportMetric(first.Seconds()*1000, "first-routing-ms")
		took := s.time("spawn ../tasks.jsonl | control wait >/dev/null")
		s.want(b, fmt.Sprintf(`grep -c 'passed %d of %[1]d at' "$FLEET_HOME/state/ledger.jsonl"`, lines/4), 5)
		return took
	})
}

// BenchmarkScaleNeeds times one spawn of tasks that all wait for one running task.
func BenchmarkScaleNeeds(b *testing.B) {
	atSizes(b, []int{100, 1000}, func(b *testing.B, s *sandbox, tasks int) time.Duration {
		s.agent(`touch "$WORK/started"; exec sleep 600`)
		s.sh(`echo '{"id": "first", "brief": "x"}' | spawn; until [ -e ../started ]; do sleep 0.1; done`)
		s.write("tasks.jsonl", numberedLines(tasks, `{"id": "t%d", "brief": "x", "needs": ["first"]}`+"\n"))
		took := s.time("spawn ../tasks.jsonl --jq .run.state >../states")
		s.want(b, "grep -c queued ../states", tasks)
		return took
	})
}

// BenchmarkScaleRefusal times spawn's refusal of a chain of tasks, each of which needs the one
// before it, when the first needs a task that does not exist.
func BenchmarkScaleRefusal(b *testing.B) {
	atSizes(b, []int{1000, 10_000}, func(b *testing.B, s *sandbox, tasks int) time.Duration {
		s.agent("true")
		var chain strings.Builder
		for i := range tasks {
			fmt.Fprintf(&chain, `{"id": "t%d", "brief": "x", "needs": ["t%d"]}`+"\n", i+1, i)
		}
		s.write("tasks.jsonl", chain.String())
		took := s.time("! spawn ../tasks.jsonl >/dev/null 2>../refusals")
		s.want(b, `grep -c 'it needs "t0"' ../refusals`, tasks)
		return took
	})
}
