package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/land/line"
	"fleetkit/lib/task"
)

// Revert undoes a run's landing by a new commit, which goes through the queue like any other. For a run on
// a lane, t is as for LandFrom. A landing that has been reverted is left as it is.
func (l *Lander) Revert(ctx context.Context, t *task.Task, onLane bool, o Options) (*task.Task, error) {
	if t.Landed == nil {
		return t, fault.Refuse(fault.NotLanded, "has not landed, so there is nothing to revert; control rm --force discards it")
	} else if !t.InBranch() {
		return t, nil
	}
	e := &line.Entry{ID: t.ID, Repo: t.Run.Repo, Branch: t.Landed.Into, Work: t.Landed.Work, Revert: true, Terms: o.terms(t)}

	// It is undone where it was done, whatever the project file said.
	e.Terms.Push = *cmp.Or(o.Push, new(t.Landed.Pushed != ""))
	if onLane {
		e.OnLane = t
	}
	after, answer, err := l.ask(ctx, e)
	if answer != nil {
		after = t
		err = errors.Join(answer.Error, l.lineOf(e).Drop(e))
	}
	if dependents := l.dependents(l.lineOf(e), t.ID); len(dependents) > 0 {
		l.Notice("%s: these landed tasks need it: %s", t.ID, strings.Join(dependents, " "))
	}
	return cmp.Or(after, t), err
}

// dependents lists the tasks in a branch that need one, directly or not.
func (l *Lander) dependents(in line.Line, id string) []string {
	known := map[string]*task.Task{}
	for t, err := range l.Queue.All() {
		if err == nil {
			known[t.ID] = t
		}
	}

	// Those that have been removed, and those on lanes, are known only by their landings.
	for _, dir := range []string{l.Queue.Home.State("landed"), in.Path("lanes")} {
		names, _ := disk.Names(dir) // This is only for a notice.
		for _, name := range names {
			if t := landedRun(l.Queue.Store, in, strings.TrimSuffix(name, ".json")); t != nil {
				known[t.ID] = t
			}
		}
	}
	reached := []string{id}
	for i := 0; i < len(reached); i++ {
		for _, t := range known {
			if slices.Contains(t.Needs, reached[i]) && !slices.Contains(reached, t.ID) {
				reached = append(reached, t.ID)
			}
		}
	}
	return slices.Sorted(slices.Values(slices.DeleteFunc(reached[1:], func(id string) bool { return !known[id].InBranch() })))
}

// undoing returns the change that takes a landing back.
func (s *stack) undoing(t *task.Task) (change, error) {
	landed := t.Landed
	var candidates []change

	// A run that has landed several times is undone whole, unless its base has the earlier work by now.
	whole := false
	if landed.Follows != "" {
		absorbed, _ := s.repo.Contains(t.Run.BaseCommit, landed.Follows) // One that has been collected is in no history.
		whole = !absorbed
	}
	if landed.Before != "" && !whole {
		candidates = append(candidates, change{from: landed.Commit, to: landed.Before})
	}

	// This serves for work that reached the branch another way, and for a landing that was rewritten and collected.
	candidates = append(candidates, change{from: landed.Work, to: t.Run.BaseCommit})

	// An earlier release kept no record of where the branch was.
	if landed.Before == "" && landed.Commit != landed.Work {
		if merged, _ := s.repo.Commits(landed.Commit+"^2", landed.Commit+"^1"); len(merged) == 2 && merged[0] == landed.Work {
			candidates[0] = change{from: landed.Commit, to: merged[1]}
		}
	}
	for _, c := range candidates {
		if known, err := s.repo.Commits(c.from, c.to); err != nil || !slices.Contains(known, "") {
			return c, err
		}
	}
	return change{}, fault.Fail(fault.BaseRewritten, "%s has been rewritten, and no longer has %.12s, which landed it; undo it with git revert", landed.Into, landed.Commit)
}

// revertMessage is worded as git revert words it, which tools that judge messages know.
func (s *stack) revertMessage(t *task.Task) string {
	subject, err := s.repo.Subject(t.Landed.Commit)
	if err != nil || strings.HasPrefix(subject, "Merge ") {
		subject = t.Subjectline()
	}
	return fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.", subject, t.Landed.Commit)
}
