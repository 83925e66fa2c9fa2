package launch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// rerun deals with a task that already has a run.
func (l *Launcher) rerun(ctx context.Context, piped, stored *task.Task) (*task.Task, error) {
	// The second comparison is for a record that was amended, listed and piped back in.
	identical := piped.Identity() == stored.Run.Identity || piped.Identity() == stored.Identity()
	reread := !identical && piped.RepoDir() == stored.Run.Repo && piped.IsRereadingOf(stored)
	landed := stored.Run.Removed || (stored.IsLanded() && stored.Run.State == task.Finished)
	switch {
	case l.Update && !landed:
		return l.update(ctx, piped, stored)
	case !identical && !reread:
		return nil, differentTask(stored, landed)
	case landed:
		l.sayIfEnded(stored)
		return stored, nil
	case reread:
		l.Notice("%s: its run keeps the terms that an earlier release read in this file; --update gives it those that are read now", stored.ID)
	}
	if piped.OwnLadder().IsSet() && slices.Contains(stored.Differences(piped), task.LadderKey) {
		l.Notice("%s: its run keeps the models that it was spawned with; --update gives it this ladder", stored.ID)
	}
	if err := l.checkPlan(stored); err != nil {
		return stored, err
	}
	if err := l.permitRerun(piped, stored); err != nil {
		return nil, err
	}
	if err := l.confineStored(stored, nil); err != nil {
		return stored, err
	}
	l.sayIfEnded(stored)
	if l.DryRun {
		return stored, nil
	}
	if err := errors.Join(l.relabel(piped, stored), l.updateCheckTimeout(piped, stored)); err != nil {
		return stored, err
	}
	if err := l.takeUp(stored); err != nil {
		return stored, err
	}
	return l.advance(ctx, stored.ID)
}

// permitRerun guards what a rerun can change in how a run is judged.
func (l *Launcher) permitRerun(piped, stored *task.Task) error {
	if !stored.SameCheckTimeout(piped) {
		return l.Caller().Permit("change the check_timeout of", stored)
	}
	if l.Finish != nil && l.Finish.ChecksOnly {
		return l.Caller().Permit("waive the auditor of", stored)
	}
	return nil
}

func differentTask(stored *task.Task, landed bool) error {
	spawned := stored.Run.Created.Local().Format(time.DateTime)
	if landed {
		return fault.Refuse(fault.IDTaken, "this id belongs to a different task, spawned at %s, which has landed; give this one another id, or pass --again", spawned)
	}
	return fault.Refuse(fault.IDTaken, "this id belongs to a different task, spawned at %s; pass --update to take the edit into its run, or --again for a new run, or give this one another id", spawned)
}

// sayIfEnded explains why this spawn leaves a run as it is, if it has ended and does.
func (l *Launcher) sayIfEnded(t *task.Task) {
	r := t.Run
	if !r.State.Ended() || l.restarts(t) || r.Finishing() || l.refinishes(t) {
		return
	}
	hint := "--again makes a new run"
	switch {
	case l.Finish != nil && r.State == task.Finished && !t.IsLanded():
		hint = "--finish takes it from there"
	case r.State == task.Skipped:
		hint = "restarting what it needs revives it"
	case t.Outcome() != nil:
		hint = "--retry continues it"
	}
	l.Notice("%s: already ended (%s) at %s; %s", t.ID, r.State, r.Since.Local().Format(time.DateTime), hint)
}

// relabel stores the title and the labels with which a task is spawned again.
func (l *Launcher) relabel(piped, stored *task.Task) error {
	relabelled := stored.Clone()
	if err := relabelled.Relabel(piped); err != nil || len(relabelled.Differences(stored)) == 0 {
		return err
	}
	_, err := l.Store.Update(stored.ID, func(t *task.Task) error { return t.Relabel(piped) })
	return err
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
