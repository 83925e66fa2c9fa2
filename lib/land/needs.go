package land

import (
	"fmt"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// missingNeeds are the dependencies of a run whose work is not in their branch.
type missingNeeds struct {
	unlanded []string
	removed  []string
	dropped  []*task.Task // They were rejected or reverted.
}

// find adds those of t. load reads their records.
func (m *missingNeeds) find(t *task.Task, load func(id string) (*task.Task, error)) error {
	for _, id := range t.Needs {
		need, err := load(id)
		switch {
		case fault.Is(err, fault.NoSuchRun):
			m.removed = append(m.removed, id)
		case err != nil:
			return fmt.Errorf("it needs %s: %w", id, err)
		case need.Kind == task.Scout:
			if err := m.find(need, load); err != nil {
				return err
			}
		case need.InBranch():
		case need.IsReverted(), need.Standing() == task.StandingRejected:
			m.dropped = append(m.dropped, need)
		default:
			m.unlanded = append(m.unlanded, id)
		}
	}
	return nil
}

func (m *missingNeeds) any() bool { return len(m.unlanded)+len(m.removed)+len(m.dropped) > 0 }

// refusal is for a dependency that no landing will bring. A person overrules it by naming the branch.
func (m *missingNeeds) refusal() error {
	switch {
	case len(m.dropped) > 0:
		need := m.dropped[0]
		return fault.Fail(fault.NeedDropped,
			"it needs %s, which was %s; land new work of that first, or name the branch with --into to land this without it", need.ID, need.Standing())
	case len(m.removed) > 0:
		return fault.Fail(fault.NeedRemoved,
			"it needs %s, which was removed, and would bring in any work that did; name the branch with --into to land it anyway", m.removed[0])
	}
	return nil
}

func errNeedUnlanded(id string) error {
	return fault.Fail(fault.NeedsUnlanded, "it lands only after %s; land that first", id)
}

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
		if landed.Reverted != nil || s.has(landed) { // A person has chosen to do without one that was reverted.
			continue
		}
		switch {
		case landed.Into != m.Branch && m.Terms.Style != task.Squash && !m.Terms.Push:
			// A merge of the whole history brings that work along.
			entry := *m.Entry
			entry.Whole = true
			m.Entry = &entry
		case landed.Into != m.Branch:
			return m, nil, fault.Fail(fault.NeedElsewhere, "it needs %s, which has landed in %s only; land it there too with --into, or merge that work into %s first", id, landed.Into, m.Branch)
		case m.Terms.Push && landed.Pushed == "":
			return m, nil, fault.Fail(fault.NeedUnpushed, "it needs %s, which has landed here and is not pushed; push that first, or pass --no-push", id)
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
