package view

import (
	"maps"
	"slices"

	"fleetkit/lib/task"
)

// Removed returns the runs of plans that have landed and been removed, which still count towards their
// plans. Only a view of plans asks, since a home remembers every run that has ever landed.
func (s *Source) Removed() []*Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, _ := s.Store.RemovedIDs() // A plan can be shown without them.
	known := s.removed
	s.removed = map[string]*Run{}
	for _, id := range ids {
		// The id of a removed run is not given out again, so its record is read once.
		r, isKnown := known[id]
		if !isKnown {
			r = partOfPlan(s.Store.Read(id))
		}
		s.removed[id] = r
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(s.removed)), func(r *Run) bool { return r == nil })
}

func partOfPlan(t *task.Task, err error) *Run {
	if err != nil || t.Plan == nil || !t.Run.Removed {
		return nil
	}
	return NewRun(t)
}
