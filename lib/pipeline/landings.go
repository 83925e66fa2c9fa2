package pipeline

import (
	"context"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/land"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/lane/transfer"
	"fleetkit/lib/task"
)

// Land puts each task into its landing queue as it comes, and stays with it through its reworks.
func (d Driver) Land(ctx context.Context, tasks <-chan *task.Task, options func(*task.Task) land.Options, report Report) {
	d.feed(ctx, tasks, report, func(d Driver, t *task.Task) (*task.Task, error) {
		return d.Drive(ctx, t, Plan{Land: new(options(t))})
	})
}

// Revert undoes the landing of each task.
func (d Driver) Revert(ctx context.Context, tasks <-chan *task.Task, o land.Options, report Report) {
	d.feed(ctx, tasks, report, func(d Driver, t *task.Task) (*task.Task, error) {
		pointer, err := remote.Find(d.Queue.Home, t.ID)
		switch {
		case err != nil:
			return t, err
		case pointer != nil && pointer.Mapping != nil:
			return transfer.Revert(ctx, d.Lanes, d.lander, pointer, t, o)
		}
		return d.lander.Revert(ctx, t, false, o)
	})
}

// Rehearse is Land as a dry run.
func (d Driver) Rehearse(ctx context.Context, tasks <-chan *task.Task, options func(*task.Task) land.Options, report Report) {
	rehearsal := &land.Rehearsal{Queue: d.Queue}
	defer rehearsal.Close()
	d.feed(ctx, tasks, report, oneAtATime(func(d Driver, t *task.Task) (*task.Task, error) {
		pointer, err := remote.Find(d.Queue.Home, t.ID)
		switch {
		case err != nil:
		case pointer != nil && pointer.Mapping != nil:
			err = transfer.Rehearse(ctx, d.Lanes, rehearsal, pointer, t, options(t))
		default:
			err = rehearsal.Add(ctx, t, options(t), d.Queue.Load)
		}
		if t.InLine != nil {
			d.Notice("%s: would land in %s, if the checks pass", t.ID, t.InLine.Into)
		}
		return t, err
	}))
}

// errand is what a command does with one task.
type errand func(Driver, *task.Task) (*task.Task, error)

func oneAtATime(do errand) errand {
	var mu sync.Mutex
	return func(d Driver, t *task.Task) (*task.Task, error) {
		mu.Lock()
		defer mu.Unlock()
		return do(d, t)
	}
}

const (
	// quiet is the pause in the input after which no more is taken to be on its way. A record from a lane takes a while.
	quiet = time.Second
	// joinLimit is how long the rest of the input waits for a task to get its place in a queue.
	joinLimit = 2 * time.Second
)

// feeder runs a command's errands side by side, so that they share batches. It starts each only when the
// one before has its place, so that they land in the order of the input, and reports them in that order.
// One whose dependency has not landed is put off, since that may be further down the input.
type feeder struct {
	Driver
	do     errand
	report Report

	begun     []*trip // They are not yet reported, or are put off.
	early     []*trip
	ended     chan struct{}
	gathering sync.RWMutex // No batch begins while this is held for writing.
	holding   bool
	joining   sync.Map // From an id to the function that says that it has its place.
}

// trip is one try of an errand.
type trip struct {
	before, after *task.Task
	err           error
	done          chan struct{}
	landings      int // how many tasks had landed when it began
}

func (d Driver) feed(ctx context.Context, tasks <-chan *task.Task, report Report, do errand) {
	f := &feeder{Driver: d, do: do, report: report, ended: make(chan struct{}, 1)}
	f.slots = make(chan struct{}, 1)
	f.lander = &land.Lander{Queue: d.Queue, Notice: d.Notice, Gathering: f.awaitGathering, Joined: f.joined}
	f.lander.AwaitSlot = f.awaitSlot
	defer f.lander.Close()

	landings := 0
	var pause <-chan time.Time // It is set while more input is expected.
	for tasks != nil || len(f.begun) > 0 {
		select {
		case t, open := <-tasks:
			if open {
				f.begin(t, landings)
				pause = time.After(quiet)
			} else {
				tasks, pause = nil, nil
			}
		case <-pause:
			pause = nil
		case <-f.ended:
		}
		landings += f.reportDone(ctx)
		f.retryEarly(ctx, landings)
		f.hold(pause != nil)
	}
	for _, t := range f.early {
		if ctx.Err() == nil {
			report(t.before, t.after, t.err)
		}
	}
}

func (f *feeder) hold(holding bool) {
	switch {
	case holding == f.holding:
	case holding:
		f.gathering.Lock()
	default:
		f.gathering.Unlock()
	}
	f.holding = holding
}

func (f *feeder) awaitGathering() {
	f.gathering.RLock()
	defer f.gathering.RUnlock()
}

func (f *feeder) joined(id string) {
	if say, ok := f.joining.LoadAndDelete(id); ok {
		say.(func())()
	}
}

// begin starts an errand, and returns once its task has its place or has been dealt with.
func (f *feeder) begin(before *task.Task, landings int) {
	t := &trip{before: before, done: make(chan struct{}), landings: landings}
	placed := make(chan struct{})
	f.joining.Store(before.ID, func() { close(placed) })
	sameTask := slices.DeleteFunc(slices.Clone(f.begun), func(other *trip) bool { return other.before.ID != before.ID })
	f.begun = append(f.begun, t)
	f.hold(true)
	go func() {
		for _, other := range sameTask {
			<-other.done
		}
		t.after, t.err = f.do(f.Driver, before)
		f.lander.Leave(before.ID)
		close(t.done)
		select {
		case f.ended <- struct{}{}:
		default:
		}
	}()
	if len(sameTask) > 0 {
		return
	}
	select {
	case <-placed:
	case <-t.done:
	case <-time.After(joinLimit):
	}
}

// reportDone reports the errands that have ended, up to the first that has not. It returns how many succeeded.
func (f *feeder) reportDone(ctx context.Context) (succeeded int) {
	for len(f.begun) > 0 {
		t := f.begun[0]
		select {
		case <-t.done:
		default:
			return succeeded
		}
		f.begun = f.begun[1:]
		switch {
		case fault.Is(t.err, fault.NeedsUnlanded):
			f.early = append(f.early, t)
		case ctx.Err() == nil:
			f.report(t.before, t.after, t.err)
		}
		if t.err == nil {
			succeeded++
		}
	}
	return succeeded
}

// retryEarly starts again those that were put off, if anything has landed since they began.
func (f *feeder) retryEarly(ctx context.Context, landings int) {
	f.early = slices.DeleteFunc(f.early, func(t *trip) bool {
		again := t.landings < landings && ctx.Err() == nil
		if again {
			f.begin(t.before, landings)
		}
		return again
	})
}
