package land

import (
	"fmt"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// findNeeds looks for the work of a member's landed dependencies under it in the stack. Their records
// say only that they have landed somewhere. It returns the member as it is to be added, with notes for its record.
func (l *leader) findNeeds(m member, s *stack) (member, []string, error) {
	var notes []string
	for _, id := range m.task.Needs {
		need := landedRun(l.Queue.Store, l.line, id)
		if m.Revert || m.Whole || need == nil || slices.Contains(s.ids(), id) || !git.At(need.Run.Repo).Shares(s.repo) {
			continue
		}
		landed := need.Landed
		if s.has(landed) {
			continue
		}
		switch {
		case landed.Into != m.Branch && m.Terms.Style != task.Squash && !m.Terms.Push:
			// A merge of the whole history brings that work along.
			entry := *m.Entry
			entry.Whole = true
			m.Entry = &entry
		case landed.Into != m.Branch:
			return m, nil, fault.Fail(fault.NeedsUnlanded, "it needs %s, which has landed in %s only; merge that work into %s first", id, landed.Into, m.Branch)
		case m.Terms.Push && landed.Pushed == "":
			return m, nil, fault.Fail(fault.NeedsUnlanded, "it needs %s, which has landed here and is not pushed; push that first", id)
		default:
			// A rebase that settled a conflict looks the same as a dropped commit, so this refuses nothing.
			notes = append(notes, fmt.Sprintf("it needs %s, whose landing %.12s has since been changed or dropped; see that %s still has that work", id, landed.Commit, m.Branch))
		}
	}
	return m, notes, nil
}

// has reports whether the stack has the commits of a landing, or copies of them.
func (s *stack) has(landed *task.Landed) bool {
	revs := []string{"--no-merges", "--cherry-pick", "--right-only", s.top() + "..." + landed.Commit}
	if landed.Before != "" {
		revs = append(revs, "^"+landed.Before)
	}
	lacking, err := s.scratch.List(revs...) // This fails for a landing that has been collected.
	return err == nil && len(lacking) == 0
}
