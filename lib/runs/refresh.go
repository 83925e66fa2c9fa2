package runs

import (
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// Refresh returns a run's record, first taking note of commits that a person has made on
// its branch. Such a commit voids the verdict on the one before.
func (s Store) Refresh(id string) (*task.Task, error) {
	t, err := s.Load(id)
	if err != nil || t.Run.Commit == "" || t.Run.Removed || t.Run.State.HoldsSlot() {
		return t, err
	}
	was := t.Run.Commit
	tip, err := git.At(t.Run.Repo).Commit(git.Heads + t.Run.Branch)
	if err != nil || tip == "" || tip == was {
		return t, err
	}
	return s.Update(id, func(t *task.Task) error {
		if t.Run.Commit == was && !t.Run.State.HoldsSlot() {
			t.Run.Commit = tip
		}
		return nil
	})
}
