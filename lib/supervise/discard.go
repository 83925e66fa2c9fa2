package supervise

import (
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

// discard clears away the workspace of a rung that has failed. The work is saved and the record
// reset before anything is deleted, so a successor never takes half a workspace for work.
func (s *supervisor) discard(t *task.Task) (_ *task.Task, err error) {
	if s.terminal != nil {
		s.terminal.Close()
	}
	if t.Run.Prepared {
		if t, err = s.keepWork(t); err != nil {
			return nil, err
		}
		if t, err = s.forgetWork(t); err != nil {
			return nil, err
		}
	}
	if t, err = s.keepBranch(t); err != nil {
		return nil, err
	}
	if err := workspace.Discard(t); err != nil {
		return nil, err
	}
	s.journal.Note("the work at %.12s is discarded, and the next rung starts from the base", t.Run.LastDiscarded().Commit)
	return s.update(func(r *task.Run) { lastDiscarded(r).Pending = false })
}

func lastDiscarded(r *task.Run) *task.Discarded { return &r.Discarded[len(r.Discarded)-1] }

// keepWork saves the failed work, with whatever a person has added since it was judged. A workspace
// that has more than a commit can hold, such as a stash, is kept whole.
func (s *supervisor) keepWork(t *task.Task) (*task.Task, error) {
	if workspace.Exists(t.Run) {
		saved, err := s.save(t)
		if err != nil {
			return nil, err
		}
		if t, err = s.update(saved.Note); err != nil {
			return nil, err
		}
	}
	aside, err := workspace.SetAside(s.store.Store, t)
	if err == nil && aside != "" {
		s.journal.Note("the workspace has more than could be committed, so it is kept in %s", aside)
	}
	return t, err
}

// forgetWork moves the run's commit to its discarded work.
func (s *supervisor) forgetWork(t *task.Task) (*task.Task, error) {
	generation, err := routing.Open(s.store.Home, t.Run.Generation)
	if err != nil {
		return nil, err
	}
	return s.update(func(r *task.Run) {
		kept := lastDiscarded(r)
		kept.Commit, kept.BaseCommit = r.Commit, r.BaseCommit
		r.ForgetWork()

		// With no designer, the design was that of the rung which has failed.
		if len(generation.Dispatch.Designer) == 0 {
			r.Design = ""
		}
	})
}

// keepBranch adds to the discarded work what a person has committed on the run's branch, and saving
// has not taken in: the workspace may have been unsound or gone, or an earlier discarding cut short.
func (s *supervisor) keepBranch(t *task.Task) (*task.Task, error) {
	tip, moved, err := workspace.MovedAtHome(t.Run)
	if err != nil || !moved || tip == t.Run.LastDiscarded().Commit {
		return t, err
	}
	return s.update(func(r *task.Run) { lastDiscarded(r).Commit = tip })
}
