package launch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// rerun deals with a task that already has a run.
func (l *Launcher) rerun(ctx context.Context, piped, stored *task.Task) (*task.Task, error) {
	// The second comparison is for a record that was amended, listed and piped back in.
	if identity := piped.Identity(); identity != stored.Run.Identity && identity != stored.Identity() {
		return nil, fault.Refuse(fault.IDTaken, "this id belongs to a different task, spawned at %s; give this one another id, or pass --again",
			stored.Run.Created.Local().Format(time.DateTime))
	}
	r := stored.Run
	if r.State.Ended() && !l.restarts(stored) && !r.Finishing() && !l.refinishes(stored) {
		hint := "--again makes a new run"
		switch {
		case l.Finish != nil && r.State == task.Finished && !stored.IsLanded():
			hint = "--finish takes it from there"
		case r.State == task.Skipped:
			hint = "restarting what it needs revives it"
		case stored.Outcome() != nil:
			hint = "--retry continues it"
		}
		l.Notice("%s: already ended (%s) at %s; %s", stored.ID, r.State, r.Since.Local().Format(time.DateTime), hint)
	}
	landed := stored.IsLanded() && r.State == task.Finished
	if l.DryRun || r.Removed || landed {
		return stored, nil
	}
	if err := l.updateCheckTimeout(piped, stored); err != nil {
		return stored, err
	}
	if err := l.takeUp(stored); err != nil {
		return stored, err
	}
	return l.advance(ctx, stored.ID)
}

// updateCheckTimeout lets a task whose check timed out be mended by spawning it with a longer limit.
func (l *Launcher) updateCheckTimeout(piped, stored *task.Task) error {
	if stored.SameCheckTimeout(piped) {
		return nil
	}
	_, err := l.Store.Update(stored.ID, func(t *task.Task) error {
		t.TakeCheckTimeout(piped)
		return nil
	})
	if err == nil {
		l.Notice("%s: each check may now take %s", stored.ID, piped.CheckTimeout(0))
	}
	return err
}

func (l *Launcher) restarts(t *task.Task) bool {
	return t.Run.State == task.Lost || (l.Retry && lifecycle.Allows(t, lifecycle.Retry{}))
}

// refinishes reports whether a stored plan that ended badly is to be taken up. One that lost its
// supervisors is, as a lost run is, without --retry.
func (l *Launcher) refinishes(t *task.Task) bool {
	r := t.Run
	if r.State != task.Finished || r.Finish == nil || r.Finishing() {
		return false
	}
	approvedSince := r.Finish.Land && t.Standing() == task.StandingApproved && t.Kind != task.Scout
	unachieved := t.Outcome() != nil || approvedSince
	return (l.Retry && unachieved) || fault.Is(t.Outcome(), fault.Lost)
}

// takeUp gives a stored run what this spawn asks for.
func (l *Launcher) takeUp(t *task.Task) error {
	var events []lifecycle.Event
	if l.restarts(t) {
		events = append(events, lifecycle.Retry{Mode: l.Mode, Window: l.Window})
	}
	if l.Finish != nil || l.refinishes(t) {
		events = append(events, lifecycle.Plan{Finish: *cmp.Or(l.Finish, t.Run.Finish)})
	}
	if len(events) == 0 {
		return nil
	}

	// A mended key or PATH is often why it is run again.
	if err := l.Store.SaveEnv(t.ID); err != nil {
		return err
	}
	setJobs := func(t *task.Task) error {
		if l.restarts(t) || l.Jobs > 0 {
			t.Run.Jobs = l.Jobs
		}
		return nil
	}
	_, err := l.Store.Record(t.ID, setJobs, events...)

	// Another command has restarted it since it was read.
	if errors.Is(err, lifecycle.ErrRefused) {
		if t, err = l.Store.Load(t.ID); err == nil {
			return l.takeUp(t)
		}
	}
	return err
}

// renamed returns the task under the first free id of the form ID-2, ID-3.
func (l *Launcher) renamed(t *task.Task) (*task.Task, error) {
	again := t.Submitted()

	// A stored record may come from another directory, so its repository is spelled out.
	if t.Run == nil {
		again.Route = t.Route
	} else if err := again.Set("repo", t.RepoDir()); err != nil {
		return nil, err
	}
	for n := 2; ; n++ {
		if id := task.Numbered(t.ID, n); !remote.Taken(l.Store.Home, id) {
			return again, again.Set("id", id)
		}
	}
}
