package workspace

import (
	"os"
	"path/filepath"
	"time"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// EditedOutside returns those of the files that the user's checkout has uncommitted edits to, made
// since a time. An agent that was given a path there may have edited the wrong copy.
func EditedOutside(r *task.Run, files []string, since time.Time) ([]string, error) {
	if !exists(filepath.Join(r.Repo, ".git")) {
		return nil, nil
	}
	var touched []string
	for _, name := range files {
		if changedSince(filepath.Join(r.Repo, name), since) {
			touched = append(touched, name)
		}
	}
	if len(touched) == 0 {
		return nil, nil
	}
	return git.At(r.Repo).DirtyAmong(touched)
}

// changedSince goes by the directory for a file that is not there, since deleting it changes that.
func changedSince(path string, since time.Time) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return changedSince(filepath.Dir(path), since)
	}
	return !info.ModTime().Before(since)
}

// Escaped reports whether the branch that a run's work is for has commits of that work, or all its
// changes, which no landing put there.
func Escaped(t *task.Task) (bool, error) {
	r := t.Run
	if r.Into == "" || r.Commit == "" || t.IsLanded() {
		return false, nil
	}
	user := git.At(r.Repo)
	tip, err := user.Tip(r.Into)
	if err != nil || tip == "" || tip == r.BaseCommit {
		return false, err
	}
	fork, err := user.ForkPoint(tip, r.Commit)
	if err != nil || fork == "" {
		return false, err
	}
	if fork == r.BaseCommit && t.Landed != nil {
		return false, nil // An earlier landing of its own may have put those changes there.
	}
	if fork == r.BaseCommit {
		return user.HasChanges(tip, fork, r.Commit)
	}
	revs := []string{fork, "--not", r.BaseCommit}
	if t.Landed != nil {
		revs = append(revs, t.Landed.Work)
	}
	shared, err := user.List(revs...)
	return len(shared) > 0, err
}
