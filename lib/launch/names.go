package launch

import (
	"cmp"
	"iter"
	"slices"

	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// Name yields tasks under the ids that they have in this home. A file's name may recur in another
// repository, and the task that it names there gets an id of its own. So do the needs of such a task.
func (l *Launcher) Name(tasks iter.Seq[*task.Task], report func(*task.Task, error)) iter.Seq[*task.Task] {
	return func(yield func(*task.Task) bool) {
		n := names{Launcher: l, given: map[string]string{}}
		pass := func(t *task.Task, err error) bool {
			if err != nil {
				report(t, err)
				return true
			}
			return yield(t)
		}

		// A need that so far names only another repository's task may yet come from this one.
		var unsure []*task.Task
		for t := range tasks {
			if t.FromFile().Name == "" || t.Run != nil {
				if !yield(t) {
					return
				}
				continue
			}
			err := n.rename(t)
			if err == nil && len(n.foreignNeeds(t)) > 0 {
				unsure = append(unsure, t)
			} else if !pass(t, cmp.Or(err, n.renameNeeds(t))) {
				return
			}
		}
		for _, t := range unsure {
			for _, id := range n.foreignNeeds(t) {
				l.Notice("%s: it needs %s, which is a task of another repository; if this one has a task of that name, spawn it first", t.ID, id)
			}
			if !pass(t, n.renameNeeds(t)) {
				return
			}
		}
	}
}

// names knows which repository each id belongs to.
type names struct {
	*Launcher
	given map[string]string // The repository of each id in the input, whose run may not be stored yet.
}

// owner reports whether an id is taken, and whether that is by a task of t's repository.
func (n names) owner(id string, t *task.Task) (taken, sameRepo bool) {
	if stored, err := n.Store.Load(id); err == nil {
		return true, stored.Run.Repo == t.RepoDir()
	}
	if p, _ := remote.Find(n.Store.Home, id); p != nil { // One that cannot be read is reported when the task is sent.
		return true, p.IsFrom(t)
	}
	repo, given := n.given[id]
	return given, repo == t.RepoDir()
}

// resolve returns the id that a name has in t's repository, and whether that is only another's.
func (n names) resolve(name string, t *task.Task) (id string, foreign bool) {
	local := task.LocalID(name, t.RepoDir())
	if taken, _ := n.owner(local, t); taken {
		return local, false
	}
	taken, sameRepo := n.owner(name, t)
	return name, taken && !sameRepo
}

func (n names) rename(t *task.Task) error {
	id, foreign := n.resolve(t.ID, t)
	if foreign {
		id = task.LocalID(t.ID, t.RepoDir())
		n.Notice("%s: another repository has a task of this name, so this one is %s", t.ID, id)
	}
	n.given[id] = t.RepoDir()
	if id == t.ID {
		return nil
	}
	return t.Set("id", id)
}

func (n names) foreignNeeds(t *task.Task) []string {
	return slices.DeleteFunc(slices.Clone(t.Needs), func(name string) bool {
		_, foreign := n.resolve(name, t)
		return !foreign
	})
}

func (n names) renameNeeds(t *task.Task) error {
	needs := slices.Clone(t.Needs)
	for i, name := range needs {
		needs[i], _ = n.resolve(name, t)
	}
	if slices.Equal(needs, t.Needs) {
		return nil
	}
	return t.Set("needs", needs)
}
