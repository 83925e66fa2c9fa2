package tests

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"fleetkit/lib/proc"
	"fleetkit/tests/model"
	"fleetkit/tests/rig"
)

// BenchmarkFailover times the span from a provider's first refusal to the fallback's first
// request (fleetkit-s), beside the span until the harness gives up when left alone (alone-s).
// The fallback is pi on another provider, so its start-up is included.
func BenchmarkFailover(b *testing.B) {
	for _, cli := range rig.CLIs {
		if cli.Wanted() && leftAlone[cli.Name] != "" {
			b.Run(cli.Name, func(b *testing.B) { benchmarkFailover(b, cli) })
		}
	}
}

// leftAlone is the command by which each harness answers a prompt on stdin.
var leftAlone = map[string]string{
	"pi": "pi -p", "claude": "claude -p", "codex": "codex exec --skip-git-repo-check", "omp": "omp -p", "opencode": "opencode run",
	"gemini": "gemini --skip-trust", "qwen": "qwen", "copilot": "copilot",
}

func benchmarkFailover(b *testing.B, cli rig.CLI) {
	outages := []*outage{{cli: cli, failure: "auth"}, {cli: cli, failure: "server"}}

	// Left alone, harnesses mostly sleep, for up to minutes. They can do that side by side.
	var sleepers sync.WaitGroup
	for _, o := range outages {
		sh, server := o.setUp(b)
		sleepers.Go(func() {
			err := sh(fmt.Sprintf("echo Say hello | %s --model %s", leftAlone[o.cli.Name], o.cli.Big))
			if requests := server.Requests(); len(requests) > 0 && proc.ExitCode(err) > 0 {
				o.alone = float64(time.Now().UnixMilli())/1000 - requests[0].Time
			} else {
				b.Errorf("%s did not give up on %s after %d requests: %v", o.cli.Name, o.failure, len(requests), err)
			}
		})
	}
	sleepers.Wait()
	for _, o := range outages {
		b.Run(o.failure, func(b *testing.B) {
			spans := make([]float64, 3)
			for i := range spans {
				spans[i] = o.failover(b)
			}
			slices.Sort(spans)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(spans[len(spans)/2], "fleetkit-s")
			b.ReportMetric(o.alone, "alone-s")
		})
	}
}

// outage is one harness meeting one failure, again and again.
type outage struct {
	cli     rig.CLI
	failure string
	alone   float64
}

func (o *outage) failover(b *testing.B) float64 {
	sh, server := o.setUp(b)
	task := fmt.Sprintf(`{"brief":"Say hello","use":[{"harness":%q,"model":%q},{"harness":"pi","model":"spare/backup"}]}`, o.cli.Name, o.cli.Big)
	if err := sh("echo '" + task + "' | spawn | control wait"); err != nil {
		b.Fatal(err)
	}
	requests := server.Requests()
	fallback := slices.IndexFunc(requests, func(r model.Request) bool { return r.Model == "backup" })
	if fallback < 1 {
		b.Fatalf("the fallback's request is number %d", fallback+1)
	}
	return requests[fallback].Time - requests[0].Time
}

// setUp returns a failing model, and a shell whose only agent CLIs are set up to use it.
func (o *outage) setUp(b *testing.B) (sh func(script string) error, server *model.Server) {
	s := newSandbox(b)
	server, err := model.Start("on backup\n say Hello.\non *\n fail "+o.failure, io.Discard)
	s.must(err)
	b.Cleanup(func() { server.Close() })
	for _, name := range slices.Compact([]string{"pi", o.cli.Name}) {
		s.install(name, server)
	}
	return func(script string) error {
		ctx, cancel := context.WithTimeout(b.Context(), 8*time.Minute)
		defer cancel()
		cmd, said := s.command(script), &proc.Tail{Max: 1 << 10}
		cmd.Stderr = said
		if err := proc.Run(ctx, cmd); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		return nil
	}, server
}
