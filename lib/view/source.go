package view

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/escalation"
	"fleetkit/lib/land"
	"fleetkit/lib/ledger"
	"fleetkit/lib/routing"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

const (
	pollEvery         = 400 * time.Millisecond
	surroundingsEvery = 1500 * time.Millisecond // the surroundings announce no changes, so they are read anew
)

// Source follows a home, reading only what has changed. It is safe for concurrent use, and
// does nothing while nobody asks.
type Source struct {
	Store runs.Store

	mu       sync.Mutex
	watcher  *runs.Watcher
	runs     map[string]*Run
	inStep   []string          // the runs that were in a step, whose process may die unannounced
	damaged  map[string]string // what is wrong with each record that cannot be read
	follower ledger.Follower
	digest   *digest
	around   Surroundings
	lanes    []Lane
	removed  map[string]*Run // nil for one that is in no plan

	fleet             *Fleet
	expires, aroundAt time.Time
}

// Fleet returns the home as it is now.
func (s *Source) Fleet() *Fleet {
	s.mu.Lock()
	defer s.mu.Unlock()
	// At the first look, the ledger and the records are both long to read.
	var ledgerChanged bool
	var ledgerErr error
	var group sync.WaitGroup
	if s.fleet == nil {
		group.Go(func() { ledgerChanged, ledgerErr = s.readLedger() })
	} else {
		ledgerChanged, ledgerErr = s.readLedger()
	}
	changed := s.readRuns()
	group.Wait()
	if time.Since(s.aroundAt) > surroundingsEvery {
		around := s.readSurroundings(ledgerErr)
		changed = changed || !reflect.DeepEqual(around, s.around)
		s.around, s.aroundAt = around, time.Now()
	}
	if changed || ledgerChanged || time.Now().After(s.expires) {
		s.fleet = s.compose()
		s.expires = time.Now().Add(s.fleet.lifetime() - pollEvery/2)
	}
	return s.fleet
}

// Next returns the first fleet whose Serial is not seen, or the last one when ctx ends.
func (s *Source) Next(ctx context.Context, seen int) *Fleet {
	for {
		f := s.Fleet()
		if f.Serial != seen {
			return f
		}
		select {
		case <-ctx.Done():
			return f
		case <-time.After(pollEvery):
		}
	}
}

func (s *Source) readRuns() (changed bool) {
	ids, all := []string(nil), true
	if s.watcher == nil {
		// The watch begins before the first reading, so that no change falls in between.
		s.watcher = s.Store.Watch()
	} else {
		ids, all = s.watcher.Poll()
		ids = append(ids, s.inStep...)
	}
	if all {
		s.runs, s.damaged = map[string]*Run{}, map[string]string{}
		var err error
		if ids, err = s.Store.IDs(); err != nil {
			s.damaged[""] = err.Error()
		}
	}
	for i, got := range s.Store.LoadMany(ids) {
		id := ids[i]
		old, problem := s.runs[id], s.damaged[id]
		delete(s.runs, id)
		delete(s.damaged, id)
		if got.Err != nil {
			s.damaged[id] = got.Err.Error()
		} else if got.Task != nil {
			s.runs[id] = NewRun(got.Task)
		}
		// The watcher names a lost run at every poll, so being named is not yet a change.
		changed = changed || !reflect.DeepEqual(s.runs[id], old) || s.damaged[id] != problem
	}
	return changed || all
}

func (s *Source) readLedger() (changed bool, err error) {
	if s.digest == nil || !s.digest.day.Equal(midnight(0)) {
		s.digest, s.follower = newDigest(), ledger.Follower{Home: s.Store.Home}
	}
	return s.follower.Read(func() { s.digest = newDigest() }, func(e ledger.Entry) { s.digest.add(e) })
}

func (s *Source) readSurroundings(ledgerErr error) Surroundings {
	h := s.Store.Home
	around := Surroundings{Dashboard: dashboardURL(h), Held: queue.Queue{Store: s.Store}.Paused()}
	fine := func(err error) bool {
		if err != nil {
			around.Problems = append(around.Problems, err.Error())
		}
		return err == nil
	}
	fine(ledgerErr)
	waiting, err := land.Waiting(queue.Queue{Store: s.Store})
	fine(err)
	around.inLine = map[string]task.InLine{}
	for _, t := range waiting {
		around.inLine[t.ID] = *t.InLine
	}
	around.escalated, err = escalation.All(h)
	fine(err)
	if g, err := routing.Current(h); fine(err) {
		around.Generation = g.ID
	}
	if settings, err := h.ReadSettings(); fine(err) {
		around.DailyUSD = settings.Budget.DailyUSD
	}
	cooldowns, err := health.Read(h)
	fine(err)
	for _, c := range cooldowns.InForce(time.Now()) {
		around.Cooling = append(around.Cooling, Cooling{c})
	}
	slices.SortFunc(around.Cooling, byReturn)
	around.Meters, err = readMeters(h)
	fine(err)
	return around
}

func (s *Source) compose() *Fleet {
	f := &Fleet{
		Serial: 1, Home: tilde(s.Store.Home.Dir), Runs: slices.Collect(maps.Values(s.runs)), Lanes: s.lanes, Surroundings: s.around,
		booked: s.digest.spent.Today.Dollars(), home: s.Store.Home, events: s.digest.events(),
	}
	f.Spending = s.digest.spent.with(f.Runs)
	f.Values = s.digest.worth.current()
	if s.fleet != nil {
		f.Serial += s.fleet.Serial
	}
	f.Problems = slices.Concat(f.Problems, slices.Sorted(maps.Values(s.damaged)))
	s.inStep = nil
	for _, r := range f.Runs {
		if r.Task.Run.Step != "" {
			s.inStep = append(s.inStep, r.ID)
		}
	}
	for _, lane := range s.lanes {
		for _, r := range lane.Runs {
			f.Runs, f.OnLanes = append(f.Runs, r), f.OnLanes.Plus(r.Task.Run.Usage)
		}
	}
	for i, r := range f.Runs {
		if place, ok := s.around.inLine[r.ID]; ok {
			f.Runs[i] = r.inLine(place)
		}
	}
	showDependencies(f.Runs)
	slices.SortFunc(f.Runs, (*Run).compare)

	// The surroundings are read less often, so one of these may have got its run since.
	hasRun := func(e *escalation.Escalation) bool { return s.runs[e.Task.ID] != nil }
	f.escalated = slices.DeleteFunc(slices.Clone(f.escalated), hasRun)
	var escalated []Need
	for _, e := range f.escalated {
		escalated = append(escalated, escalatedNeed(e))
	}
	f.Needs = needs(f.Runs, escalated)
	return f
}
