package steer

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// atOnce is how many stale runs are relaunched side by side.
const atOnce = 3

// Stale relaunches every live or queued run whose role now resolves to another id. One goes
// first, alone, and none is begun after a failure.
func (l Relauncher) Stale(ctx context.Context, report func(before, after *task.Task, err error)) error {
	g, err := l.Router.Generation()
	if err != nil {
		return err
	}
	var stale []*task.Task
	for t, err := range l.Store.All() {
		if err != nil {
			return err
		}
		if !t.Run.State.Ended() && isStale(t, g.Index) {
			stale = append(stale, t)
		}
	}
	var failed atomic.Bool
	var begun sync.WaitGroup
	defer begun.Wait()
	slots := make(chan struct{}, atOnce)
	for i, t := range stale {
		slots <- struct{}{}
		halted := failed.Load() && !l.DryRun
		if halted || ctx.Err() != nil {
			return fault.Fail(fault.StoppedEarly, "stopped with %d of %d stale runs untouched; mend the failure, then run this again", len(stale)-i, len(stale))
		}
		begun.Go(func() {
			defer func() { <-slots }()
			after, err := l.Relaunch(ctx, t)
			failed.CompareAndSwap(false, err != nil)
			report(t, after, err)
		})
		if i == 0 {
			begun.Wait()
		}
	}
	return nil
}

// isStale looks at the run's primary and at the member in use. A fallback that it may never
// need is no reason to stop an agent.
func isStale(t *task.Task, index *routing.Index) bool {
	moved := func(m *model.Member) bool {
		if m == nil || m.Role == "" {
			return false
		}
		// A role that has gone counts as stale, so that its relaunch is refused with the reason.
		id, _ := index.Lookup(m.Role, m.Harness, m.StandIn)
		return id != m.Model
	}
	chain := t.Route.Chain
	inUse := max(0, slices.IndexFunc(chain, func(m model.Member) bool { return m.String() == t.Run.Recovery.On }))
	return moved(&chain[0]) || moved(chain[0].Then) || moved(&chain[inUse]) || moved(chain[inUse].Then)
}
