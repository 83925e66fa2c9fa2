package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/lane"
	"fleetkit/lib/routing"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// Sight is what a survey has found on one lane.
type Sight struct {
	Lane       string       `json:"lane"`
	Error      *fault.Error `json:"error,omitzero"` // nothing else is known of the lane
	Generation string       `json:"generation,omitzero"`
	Drift      string       `json:"drift,omitzero"` // how its pair differs from this home's
	Runs       []*task.Task `json:"runs,omitempty"`
	Damaged    []string     `json:"damaged,omitempty"` // what is wrong with the records that are left out
}

// Survey looks at every lane, side by side. It changes nothing, here or there.
func Survey(ctx context.Context, set lane.Set) ([]Sight, error) {
	lanes, err := set.Pick()
	if err != nil {
		return nil, err
	}
	ours, unreadable := routing.ReadPair(set.Home)
	sights := make([]Sight, len(lanes))
	var wg sync.WaitGroup
	for i, l := range lanes {
		wg.Go(func() {
			s := &sights[i]
			if err := l.Ask(ctx, nil, s, "config-push", "lane", "survey"); err != nil {
				*s = Sight{Error: fault.From(err)}
			} else if unreadable == nil && s.Drift == "" && s.Generation != ours.ID() {
				s.Drift = fmt.Sprintf("it has generation %s and this home has %s; run config-push", s.Generation, ours.ID())
			}
			s.Lane = l.Name
			for _, t := range s.Runs {
				if p, _ := Find(set.Home, t.ID); p != nil && p.Task.Lane == l.Name {
					_ = p.Restore(t) // The fields were valid when they were stored.
				} else {
					_ = t.Set("lane", l.Name)
				}
			}
		})
	}
	wg.Wait()
	return sights, nil
}

// Describe is a lane's own side of Survey.
func Describe(h *home.Home) (s Sight) {
	if pair, err := routing.ReadPair(h); err != nil {
		s.Drift = err.Error()
	} else {
		s.Generation = pair.ID()
	}
	for t, err := range (runs.Store{Home: h}).All() {
		if err != nil {
			s.Damaged = append(s.Damaged, err.Error())
		} else {
			s.Runs = append(s.Runs, t)
		}
	}
	return s
}

// Record returns a lane's record of a run.
func Record(ctx context.Context, l *lane.Lane, id string) (*task.Task, error) {
	t := new(task.Task)
	return t, l.Ask(ctx, nil, t, "config-push", "lane", "record", id)
}

// Record returns the lane's record of the run, in this home's terms.
func (p *Pointer) Record(ctx context.Context, lanes lane.Set) (*task.Task, error) {
	l, err := p.Lane(lanes)
	if err != nil {
		return nil, err
	}
	t, err := Record(ctx, l, p.Task.ID)
	if err != nil {
		t = &task.Task{Stages: task.Stages{Error: fault.From(err)}}
	}
	if err := errors.Join(err, p.Heard(lanes.Home, l, t)); err != nil {
		return nil, err
	}
	return t, nil
}
