package launch

import (
	"cmp"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// rerun deals with a task that already has a run.
func (l *Launcher) rerun(piped, stored *task.Task) (*task.Task, error) {
	// The second comparison is for a record that was amended, listed and piped back in.
	if identity := piped.Identity(); identity != stored.Run.Identity && identity != stored.Identity() {
		return nil, fault.Refuse(fault.IDTaken, "this id belongs to a different task, spawned at %s; give this one another id, or pass --again",
			stored.Run.Created.Local().Format(time.DateTime))
	}
	r := stored.Run
	if r.State.Ended() && !l.restarts(r) && !r.Finishing() && !l.refinishes(stored) {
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
	if l.DryRun || r.Removed || stored.IsLanded() && r.State == task.Finished {
		return stored, nil
	}
	if err := l.updateCheckTimeout(piped, stored); err != nil {
		return stored, err
	}
	if l.restarts(r) || l.refinishes(stored) || l.Finish != nil && !r.Finishing() {
		if err := l.Store.SaveEnv(stored.ID); err != nil { // a mended key or PATH is often why it is run again
			return stored, err
		}
		if _, err := l.Store.Change(stored.ID, l.restart); err != nil {
			return stored, err
		}
	}
	return l.advance(stored.ID)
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

func (l *Launcher) restarts(r *task.Run) bool {
	stuck := r.State == task.Blocked && !r.Prepared // on a conflict among its dependencies
	return r.State == task.Lost || l.Retry && (r.State == task.Failed || r.State == task.Stopped || stuck)
}

// refinishes reports whether --retry takes up a stored audit or landing that ended badly.
func (l *Launcher) refinishes(t *task.Task) bool {
	return l.Retry && t.Run.State == task.Finished && !t.Run.Finishing() && t.Outcome() != nil
}

func (l *Launcher) restart(t *task.Task) error {
	r := t.Run
	if l.restarts(r) {
		r.Requeue()
		if r.Jobs = l.Jobs; l.Mode != "" {
			r.Mode, r.Window = l.Mode, l.Window
		}
	}
	if l.refinishes(t) || l.Finish != nil && !r.Finishing() {
		finish := *cmp.Or(l.Finish, r.Finish)
		finish.Due, finish.Error = r.State == task.Finished, nil
		r.Finish = &finish
	}
	return nil
}

// renamed returns the task under the first free id of the form ID-2, ID-3.
func (l *Launcher) renamed(t *task.Task) (*task.Task, error) {
	again := t.Submitted()
	if t.Run == nil {
		again.Route = t.Route
	} else if err := again.Set("repo", t.RepoDir()); err != nil { // a stored record may come from another directory
		return nil, err
	}
	for n := 2; ; n++ {
		if id := task.Numbered(t.ID, n); !remote.Taken(l.Store.Home, id) {
			return again, again.Set("id", id)
		}
	}
}
