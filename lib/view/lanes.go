package view

import (
	"context"
	"reflect"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// Each look at the lanes is a login on every host, so it is rare.
const lanesEvery = 30 * time.Second

// Lane is another home, as it last answered.
type Lane struct {
	Name   string
	State  Label
	Reason string
	Runs   []*Run

	Unreachable bool
}

// SurveyLanes adds the lanes, as they are now, to the fleets that follow.
func (s *Source) SurveyLanes(ctx context.Context, set lane.Set) error {
	sights, err := remote.Survey(ctx, set)
	if err != nil {
		return err
	}
	var lanes []Lane
	for _, sight := range sights {
		lanes = append(lanes, laneOf(set.Home, sight))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !reflect.DeepEqual(lanes, s.lanes) {
		s.lanes, s.expires = lanes, time.Time{}
	}
	return nil
}

// FollowLanes surveys the lanes now and then, until ctx ends.
func (s *Source) FollowLanes(ctx context.Context, set lane.Set) {
	// A notice would be written across the view.
	set.Notice = func(string, ...any) {}
	for ctx.Err() == nil {
		// This fails on a bad fleet.json, which the view reports already.
		_ = s.SurveyLanes(ctx, set)
		select {
		case <-ctx.Done():
		case <-time.After(lanesEvery):
		}
	}
}

func laneOf(h *home.Home, sight remote.Sight) Lane {
	l := Lane{Name: sight.Lane, State: Label{"in step", Good}, Unreachable: sight.Error != nil}
	switch {
	case sight.Error != nil:
		l.State, l.Reason = Label{"unreachable", Bad}, sight.Error.Message
	case sight.Drift != "":
		l.State, l.Reason = Label{"drifted", Warn}, sight.Drift
	case sight.Damaged != nil:
		l.State, l.Reason = Label{"damaged", Bad}, sight.Damaged[0]
	}
	for _, t := range sight.Runs {
		// The id goes into commands that a person may copy, so it is checked.
		if t.Run == nil || t.Route == nil || task.CheckID(t.ID) != nil {
			continue
		}
		r := NewRun(t)
		// The commands of this home do not know a run that was not sent from here.
		if r.Need != nil && !remote.Taken(h, t.ID) {
			r.Need.Command += " # on lane " + l.Name
			r.Need.batch = ""
		}
		r.Remote, l.Runs = true, append(l.Runs, r)
	}
	return l
}
