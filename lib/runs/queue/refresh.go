package queue

import (
	"fmt"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
	"fleetkit/lib/workspace"
)

// Refresh returns a run's record, first taking in commits that a person has made on its branch.
// Such a commit voids the verdict on the one before.
func (q Queue) Refresh(id string) (*task.Task, error) { return q.refresh(id, false) }

// TakeEdits is Refresh that also takes in what a person has done in the run's workspace, committed or
// not. That takes a look at every file, so it is for the start of an audit, an approval or a landing.
func (q Queue) TakeEdits(id string) (*task.Task, error) { return q.refresh(id, true) }

func atRest(t *task.Task) bool {
	r := t.Run
	return (r.State == task.Finished || r.State == task.Idle) && r.Commit != "" && !r.Removed
}

func (q Queue) refresh(id string, withEdits bool) (*task.Task, error) {
	t, err := q.Load(id)
	if err != nil || !atRest(t) {
		return t, err
	}
	saved, err := q.personsWork(t, withEdits && !t.IsLanded())
	if err != nil || (saved.Commit == t.Run.Commit && (t.Run.Repairs == 0 || !withEdits)) {
		return t, err
	}
	note := func(now *task.Task) error {
		if now.Run.Commit == t.Run.Commit && atRest(now) {
			saved.Note(now.Run)
		}
		return nil
	}
	return q.ApplyAfter(id, note, lifecycle.Revise{})
}

// personsWork saves whatever a person has added to a run's work.
func (q Queue) personsWork(t *task.Task, withEdits bool) (workspace.Saved, error) {
	r := t.Run
	saved := workspace.Saved{Commit: r.Commit, Base: r.BaseCommit}
	if err := workspace.CheckPlace(q.Store, t); err != nil {
		return saved, err
	}
	tip, news, err := workspace.MovedAtHome(r)
	if err != nil || (!news && !withEdits) {
		return saved, err
	}
	if !workspace.Exists(r) || t.Kind == task.Scout {
		if news {
			saved.Commit = tip
		}
		return saved, nil
	}

	w, err := workspace.Open(q.Store, t)
	if err == nil {
		err = w.RecoverAtRest()
	}
	if err == nil && !news {
		news, err = w.HasNews()
	}
	if err != nil || !news {
		return saved, err
	}
	saved, err = w.Save(fmt.Sprintf("Take in edits made by hand\n\nFleet-Task: %s\n", t.ID))
	if err == nil && saved.Unsound != "" {
		err = fault.NeedPerson(fault.Unsound, "%s cannot be taken as it is. %s", r.Worktree, saved.Unsound)
	}
	return saved, err
}
