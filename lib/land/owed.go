package land

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/land/batch"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// changes works out which checks each step of the stack has to pass.
func (l *lab) changes() ([]batch.Change, error) {
	history, err := l.history()
	if err != nil {
		return nil, err
	}
	for _, s := range l.stack.steps {
		owed := batch.Change{}
		l.owed = append(l.owed, owed)
		if s.present {
			continue
		}
		l.addOwn(owed, s)
		since, err := l.landedSince(s, history)
		if err != nil {
			return nil, err
		}
		for _, other := range since {
			l.addLanded(owed, s, other)
		}
		if err := l.addHooks(owed, s); err != nil {
			return nil, err
		}
	}
	return l.owed, nil
}

// overruled reports whether a person has approved a task although this check of it failed.
func overruled(t *task.Task, run string) bool {
	failed := func(c task.Check) bool { return c.Run == run && c.Exit != 0 }
	return t.Audit != nil && t.Audit.Overruled && slices.ContainsFunc(t.Audit.Checks, failed)
}

// addOwn adds the checks of a step's contract. A revert owes only the project's.
func (l *lab) addOwn(owed batch.Change, s *step) {
	t := s.task
	contract := t.Contract()
	if s.Revert {
		contract = t.ProjectChecks()
	}
	var earlier []batch.Check
	for _, run := range contract.Checks() {
		if !s.Revert && overruled(t, run) {
			s.note("`%s` is left out, since a person has overruled it", run)
			continue
		}
		reason := batch.Project
		if t.OwnsCheck(run) && !s.Revert {
			reason = batch.Own
		}
		check := l.define(command{run: run, of: t, after: earlier, env: l.envOf(s.Entry)}, reason)
		owed[check] = reason
		earlier = append(slices.Clip(earlier), check)
		if s.audited {
			l.approved[found{s.tree, check}] = true
		}
	}
}

// addLanded adds the own checks of a task that has landed.
func (l *lab) addLanded(owed batch.Change, s *step, other *task.Task) {
	var earlier []batch.Check
	for _, run := range other.Contract().Checks() {
		switch {
		case !other.OwnsCheck(run):
		case !other.InBranch() || l.reverts(other.ID):
			s.note("`%s` of %s is left out, since that task is reverted", run, other.ID)
		case overruled(other, run), overruled(s.task, run):
			s.note("`%s` of %s is left out, since a person has overruled it", run, other.ID)
		default:
			check := l.define(command{run: run, of: other, after: earlier}, batch.Landed)
			if _, known := owed[check]; !known {
				owed[check] = batch.Landed
			}
			earlier = append(slices.Clip(earlier), check)
		}
	}
}

func (l *lab) reverts(id string) bool {
	return slices.ContainsFunc(l.stack.steps, func(s *step) bool { return s.Revert && s.ID == id })
}

func (s *step) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// noteLeftOut puts on record the landed checks that the tip fails by itself.
func (l *lab) noteLeftOut(checks []batch.Check) {
	for i, s := range l.stack.steps {
		for _, check := range checks {
			if c := l.commands[check]; l.owed[i][check] == batch.Landed {
				s.note("`%s` of %s is left out, since it fails on %s without this work too", c.run, c.of.ID, s.Branch)
			}
		}
	}
}

// The scripts that run the repository's hooks as checks. The first stages the change, as a commit would have it.
const (
	preCommit = `git reset -q --soft "$FLEET_BASE" || exit; %s; status=$?; git reset -q --soft "$FLEET_COMMIT"; exit $status`
	commitMsg = `for commit in $(git rev-list --first-parent "$FLEET_BASE..$FLEET_COMMIT"); do ` +
		`git log -1 --no-show-signature --format=format:%%B "$commit" >.git/COMMIT_EDITMSG && %s .git/COMMIT_EDITMSG || exit; done`
)

func (l *lab) addHooks(owed batch.Change, s *step) (err error) {
	// Nobody could mend the message of a revert, and git revert runs neither hook.
	if !s.Terms.Hooks || s.Revert {
		return nil
	}
	scripts := map[string]string{"pre-commit": preCommit, "commit-msg": commitMsg}
	names := []string{"pre-commit", "commit-msg"}
	if l.hooks == nil {
		l.hooks, err = l.stack.repo.Hooks(names...)
		if err != nil {
			return err
		}
	}
	for _, name := range names {
		if path := l.hooks[name]; path != "" && !overruled(s.task, name+" hook") {
			hook := command{run: fmt.Sprintf(scripts[name], proc.Quote(path)), hook: name, of: s.task, env: l.envOf(s.Entry)}
			owed[l.define(hook, batch.Project)] = batch.Project
		}
	}
	return nil
}

func (l *lab) history() (all []arrival, err error) {
	_, err = disk.ReadLines(l.leader.line.Path(historyFile), 0, func(text []byte) error {
		var a arrival
		if json.Unmarshal(text, &a) == nil { // A crash may have torn a line.
			all = append(all, a)
		}
		return nil
	})
	return all, err
}

// landedSince returns the tasks that a step's work has not been seen to go with: those that its base lacks,
// and those that have landed since it began, which a rework or a refresh may have put under it. It may
// supersede the work of the tasks that it needs, which it was given to build on.
func (l *lab) landedSince(s *step, history []arrival) ([]*task.Task, error) {
	r := s.task.Run
	base, began := r.BaseCommit, r.Created
	if len(r.Attempts) > 0 {
		began = r.Attempts[0].Started
	}
	if s.Revert {
		base, began = l.stack.tip, s.task.Landed.At
	}
	gained, err := l.gainedSince(base)
	if err != nil {
		return nil, err
	}

	lacked, err := l.lackedByBase(s, history, base, began)
	if err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	for _, a := range history {
		if gained.commits[a.Commit] || !a.At.Before(began) || slices.Contains(lacked, a.Commit) {
			ids[a.ID] = true
		}
	}

	// The trailers find what an earlier release has landed, and what has been rebased since.
	for _, id := range gained.tasks {
		if other := l.landedRun(id); other != nil && !other.Landed.At.Before(r.Created) {
			ids[id] = true
		}
	}
	if !s.Revert {
		l.strikeNeeds(ids, s.task, map[string]bool{})
	}
	delete(ids, s.ID)

	var since []*task.Task
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if other := l.landedRun(id); other != nil && other.Landed.Into == s.Branch && git.At(other.Run.Repo).Shares(l.stack.repo) {
			since = append(since, other)
		}
	}
	return since, nil
}

// lackedByBase finds the landings that came while a run was queued and that its base lacks, even
// if the tip has only rebased copies of them.
func (l *lab) lackedByBase(s *step, history []arrival, base string, began task.Time) ([]string, error) {
	var commits []string
	for _, a := range history {
		if !s.Revert && !a.At.Before(s.task.Run.Created) && a.At.Before(began) {
			commits = append(commits, a.Commit)
		}
	}
	if len(commits) == 0 {
		return nil, nil
	}
	return l.stack.repo.List(slices.Concat([]string{"--ignore-missing"}, commits, []string{"--not", base})...)
}

func (l *lab) strikeNeeds(ids map[string]bool, t *task.Task, seen map[string]bool) {
	for _, id := range t.Needs {
		if seen[id] {
			continue
		}
		seen[id] = true
		delete(ids, id)
		if need, err := l.leader.Queue.Load(id); err == nil {
			l.strikeNeeds(ids, need, seen)
		} else if need := l.landedRun(id); need != nil {
			l.strikeNeeds(ids, need, seen)
		}
	}
}

// gain is what the tip has and a base lacks.
type gain struct {
	commits map[string]bool
	tasks   []string
}

func (l *lab) gainedSince(base string) (gain, error) {
	if g, known := l.gains[base]; known || base == l.stack.tip {
		return g, nil
	}
	log, err := l.stack.repo.Log(taskTrailer, l.stack.tip, "--not", base)
	g := gain{commits: map[string]bool{}}
	for _, commit := range log {
		g.commits[commit.Commit] = true
		g.tasks = append(g.tasks, commit.Trailers...)
	}
	l.gains[base] = g
	return g, err
}

func (l *lab) landedRun(id string) *task.Task {
	t, known := l.landed[id]
	if !known {
		t = landedRun(l.leader.Queue.Store, l.leader.line, id)
		l.landed[id] = t
	}
	return t
}
