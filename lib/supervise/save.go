package supervise

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

// maxRepairs is how often in a row a worker is asked to put its workspace right.
const maxRepairs = 2

// open returns the run's workspace, cleared of what a killed git has left. No agent may be at work.
func (s *supervisor) open(t *task.Task) (*workspace.Workspace, error) {
	w, err := workspace.Open(s.store.Store, t)
	if err != nil {
		return nil, err
	}
	return w, w.Recover()
}

// save commits the workspace, and brings the work home.
func (s *supervisor) save(t *task.Task) (workspace.Saved, error) {
	return s.saveAs(t, commitMessage(t, task.Work, ""))
}

func (s *supervisor) saveAs(t *task.Task, message string) (workspace.Saved, error) {
	r := t.Run
	if t.Kind == task.Scout {
		return workspace.Saved{Commit: r.BaseCommit, Base: r.BaseCommit}, nil
	}
	if repaired, err := workspace.Repair(t); err != nil {
		return workspace.Saved{}, err
	} else if repaired {
		s.journal.Note("the agent had deleted or replaced its .git, which is made again")
	}
	var saved workspace.Saved
	w, err := s.open(t)
	if err == nil {
		saved, err = w.Save(message)
	}
	if err != nil {
		return saved, fmt.Errorf("cannot commit the work in %s: %w", r.Worktree, err)
	}
	if saved.Unsound != "" {
		s.journal.Note("the work cannot be taken as it is. %s", saved.Unsound)
	}
	return saved, nil
}

// editedOutside lists the files of the work that have also been edited in the user's checkout since it began.
func (s *supervisor) editedOutside(t *task.Task, saved workspace.Saved) []string {
	now, err := s.store.Load(s.id)
	if err != nil || len(now.Run.Attempts) == 0 {
		return t.Run.EditedOutside
	}
	files, err := workspace.EditedOutside(t.Run, saved.Changed, now.Run.Attempts[0].Started)
	if err != nil {
		s.journal.Note("cannot look for edits in %s: %v", t.Run.Repo, err)
	}
	return files
}

// tellWorker tells a worker that has ended its turn what keeps its work from being taken, or what of it
// is left out. When that has not helped, a person is needed, unless one is at the agent's interface anyway.
func tellWorker(r *task.Run, saved workspace.Saved) error {
	post := func(text string) {
		r.Post(task.Message{Text: text + " Then end with your summary, as before.", Key: workspace.MessageKey})
	}
	unattended := r.Mode == task.Headless || r.Finish != nil
	switch {
	case r.Question != "":
	case saved.Unsound == "":
		if len(saved.Reminders) > 0 && unattended {
			post("Something in your checkout will not land. " + strings.Join(saved.Reminders, " ") + " Bring onto your branch whatever of it belongs to the task, and leave the rest.")
		}
	case r.Repairs <= maxRepairs:
		post("Your work cannot be taken as it is. " + saved.Unsound)
	case unattended:
		return fault.NeedPerson(fault.Unsound, "the worker has not put %s right, and nothing in it is lost. %s", r.Worktree, saved.Unsound)
	}
	return nil
}

// readyForTurn gives the workspace today's target, what a person has committed on the run's branch,
// and the merges that messages ask for.
func (s *supervisor) readyForTurn(t *task.Task) (*task.Task, error) {
	if s.justCloned {
		s.justCloned = false
		return t, nil
	}
	w, err := s.open(t)
	if err != nil {
		return nil, err
	}
	if err := w.UpdateTarget(); err != nil {
		return nil, err
	}
	_, moved, err := workspace.MovedAtHome(t.Run)
	asksMerge := slices.ContainsFunc(t.Run.Unanswered(), func(m task.Message) bool { return m.Merge != "" })
	if err != nil || w.Merging() || (!moved && !asksMerge) {
		return t, err
	}

	saved, err := s.save(t)
	if err != nil {
		return nil, err
	}
	t, err = s.update(saved.Note)
	if err != nil || saved.Unsound != "" || !asksMerge {
		return t, err
	}
	if w, err = workspace.Open(s.store.Store, t); err != nil {
		return nil, err
	}
	return t, w.MergeAsked()
}

// resetTo discards the work since a commit.
func (s *supervisor) resetTo(t *task.Task, commit string) error {
	w, err := s.open(t)
	if err != nil {
		return err
	}
	return w.Reset(commit)
}
