package land

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// stack is a batch as commits: each member's own changes, on top of those before it.
type stack struct {
	repo  git.Repo
	tip   string
	steps []*step

	dir      string
	scratch  git.Repo // The commits are made here. It is repo, until a change has to be merged.
	holds    string   // the tree that the scratch clone has checked out
	identity *git.Identity
	composed bool // Some commit of the stack is new, so that no ref keeps it.
}

// step is one member's place in a stack.
type step struct {
	member
	before, commit string // where the branch would be without it, and with it
	tree           string

	audited bool     // The work was approved on this very base.
	present bool     // The branch has the work already.
	notes   []string // for the record
}

func newStack(repo git.Repo, tip, dir string) *stack {
	return &stack{repo: repo, tip: tip, dir: dir, scratch: repo}
}

func (s *stack) top() string {
	if len(s.steps) == 0 {
		return s.tip
	}
	return s.steps[len(s.steps)-1].commit
}

func (s *stack) ids() (ids []string) {
	for _, step := range s.steps {
		ids = append(ids, step.ID)
	}
	return ids
}

// touches returns those of some files that differ between two commits.
func (s *stack) touches(from, to string, files []string) (touched []string, err error) {
	changes, err := s.repo.Changes(from, to)
	for _, c := range changes {
		if slices.Contains(files, c.Path) {
			touched = append(touched, c.Path)
		}
	}
	return touched, err
}

// change is what a member is to do to the branch.
type change struct {
	from, to string
	// mergeable says that the commits of the work can become part of the branch, and bring nothing else with them.
	mergeable bool
	// onTop says that the work was made on all that is under it in the stack.
	onTop bool
}

// add puts a member on top. The error is a git.Conflict if its changes do not go there.
func (s *stack) add(m member) error {
	top := s.top()
	c, err := s.changeOf(m)
	if err != nil {
		return err
	}
	trees, err := s.scratch.Trees(c.from, c.to, top)
	if err != nil {
		return err
	}
	fromTree, toTree := trees[0], trees[1]
	topTree := trees[2]
	added := &step{member: m, before: top, commit: top, tree: topTree}
	if c.from == m.Work && !m.Revert {
		added.present = true
		s.steps = append(s.steps, added)
		return nil
	}
	if err := s.settled(m); err != nil {
		return err
	}

	added.tree = toTree
	if fromTree != topTree {
		added.tree, err = s.carry(c, topTree)
		if err != nil {
			return err
		}
	}
	if m.Revert && added.tree == topTree {
		return fault.Refuse(fault.NotLanded, "undoing it would change nothing in %s, which does not have its work; see where it landed, and leave out --push if that was here", m.Branch)
	}
	if m.Revert && c.from != m.task.Landed.Work && m.task.Landed.Follows != "" {
		added.note("only its latest landing is undone; an earlier one, %.12s, stays until you undo it with git revert", m.task.Landed.Follows)
	}
	added.audited = c.onTop && added.tree == toTree
	asMerge := c.mergeable && m.Terms.Style != task.Squash
	if asMerge || added.tree != topTree {
		added.commit, err = s.commit(added, asMerge)
		if err != nil {
			return err
		}
	}
	s.steps = append(s.steps, added)
	return nil
}

// changeOf returns the member's own changes, less those that the branch has already.
func (s *stack) changeOf(m member) (change, error) {
	if m.Revert {
		return s.undoing(m.task)
	}
	r, earlier := m.task.Run, m.task.Landed
	c := change{from: r.BaseCommit, to: m.Work, mergeable: true}
	top := s.top()
	c.onTop = top == c.from
	if c.onTop && earlier == nil {
		return c, nil
	}

	// New work of a run that was reverted has to bring the old back too, which a merge would take to be there.
	if earlier != nil && earlier.Reverted != nil {
		c.mergeable = false
		return c, nil
	}
	fork, err := s.scratch.ForkPoint(top, m.Work)
	if err != nil {
		return c, err
	}
	c.onTop = fork == top
	if fork == m.Work || (m.Whole && fork != "") {
		c.from = fork
		return c, nil
	}
	if squashed, err := s.followsSquash(m); err != nil || squashed {
		return change{from: earlier.Work, to: m.Work}, err
	}
	if fork == c.from {
		return c, nil
	}

	// The base may have commits that the branch has dropped, has squashed, or has never been pushed.
	foreign, err := s.scratch.List("--max-count=1", "--no-merges", r.BaseCommit, "--not", top)
	if err != nil || len(foreign) > 0 || fork == "" {
		c.mergeable = false
		return c, err
	}
	partlyThere, err := s.scratch.Contains(fork, r.BaseCommit)
	if partlyThere {
		c.from = fork
	}
	return c, err
}

// followsSquash reports whether a run has gone on from work that has landed as another commit, or whose
// landing has since been rewritten.
func (s *stack) followsSquash(m member) (bool, error) {
	earlier := m.task.Landed
	if earlier == nil || earlier.Into != m.Branch {
		return false, nil
	}

	// A commit that has been collected is in no history, so these errors mean no.
	continues, _ := s.scratch.Contains(m.Work, earlier.Work)
	landed, _ := s.scratch.Contains(s.top(), earlier.Commit)
	merged, _ := s.scratch.Contains(s.top(), earlier.Work)
	rebased, _ := s.scratch.Contains(m.task.Run.BaseCommit, earlier.Commit)
	if !landed {
		sameBase, _ := s.scratch.Contains(earlier.Work, m.task.Run.BaseCommit)
		rebased = !sameBase
	}
	return continues && !merged && !rebased, nil
}

// settled refuses work that came back with conflict markers, which no check need notice.
func (s *stack) settled(m member) error {
	for _, message := range m.task.Run.Messages {
		if message.Merge == "" || m.Revert {
			continue
		}
		err := s.repo.Unsettled(m.Work, message.Merge)
		if _, ok := errors.AsType[*git.Conflict](err); ok {
			return fault.Fail(fault.Conflict, "the worker left the markers of a %w; control land --rework gives it back again", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *stack) committer() git.Identity {
	if s.identity == nil {
		s.identity = new(s.repo.Identity())
	}
	return *s.identity
}

// carry makes a change on the top of the stack, and returns the resulting tree.
func (s *stack) carry(c change, topTree string) (tree string, err error) {
	switch {
	case s.scratch.Dir != s.dir:
		if err := disk.RemoveAll(s.dir); err != nil {
			return "", err
		}
		clone, err := s.repo.Clone(s.dir, s.top())
		if err != nil {
			return "", fmt.Errorf("cannot check out %.12s: %w", s.top(), err)
		}
		s.scratch = clone
	case s.holds != topTree:
		if err := s.scratch.Reset(s.top()); err != nil {
			return "", err
		}
	}
	s.holds, err = s.scratch.Carry(c.from, c.to, s.committer())
	return s.holds, err
}

// commit returns the commit that a step adds to the first-parent line of the branch.
func (s *stack) commit(added *step, asMerge bool) (string, error) {
	terms := added.Terms
	if asMerge && added.audited && !terms.MakesItsOwnCommits() {
		if follows, err := s.follows(added.Work, added.before); err != nil || follows {
			return added.Work, err
		}
	}
	draft := git.Draft{Tree: added.tree, Parents: []string{added.before}, By: s.committer(), Signed: terms.Sign}
	if asMerge {
		draft.Parents = append(draft.Parents, added.Work)
	}
	draft.Message = s.message(added.member, asMerge)
	s.composed = true
	commit, err := s.scratch.Compose(draft)
	if err != nil && terms.Sign {
		err = fault.Fail(fault.CannotSign, "land.sign is set, and its commit cannot be signed: %w; see that git commit -S works in %s with no prompt", err, s.repo.Dir)
	}
	return commit, err
}

// follows reports whether the first-parent line of some work leads through a commit.
func (s *stack) follows(work, commit string) (bool, error) {
	since, err := s.scratch.Log(taskTrailer, "--first-parent", work, "--not", commit)
	if err != nil || len(since) == 0 {
		return false, err
	}
	parents := since[len(since)-1].Parents
	return len(parents) > 0 && parents[0] == commit, nil
}

// stackRef keeps the latest batch from the user's garbage collection. It is never deleted, since git
// takes a lock on all refs for that, which a kill would leave.
const stackRef = "refs/fleet/landing"

// keep brings the stack's commits into the repository.
func (s *stack) keep() error {
	if !s.composed {
		return nil
	}
	kept := []string{s.tip}
	for _, step := range s.steps {
		if !step.Revert {
			kept = append(kept, step.Work)
		}
	}
	return s.repo.Keep(stackRef, s.scratch, s.top(), kept...)
}

func (s *stack) discard() {
	_ = disk.RemoveAll(s.dir) // The next batch tries again, and reports it.
	s.scratch = s.repo
}

// landed is what a step's run is to have on its record once the branch holds it.
func (s *step) landed(pushed string) task.Landed {
	if s.Revert {
		landed := *s.task.Landed
		landed.Reverted = &task.Reversal{Commit: s.commit, At: task.Now(), Notes: s.notes}
		return landed
	}
	landed := task.Landed{Commit: s.commit, Before: s.before, Into: s.Branch, Work: s.Work, At: task.Now(), Pushed: pushed, Notes: s.notes}
	landed.Fetched = s.OnLane != nil
	if earlier := s.task.Landed; earlier != nil && earlier.Reverted == nil {
		landed.Follows = cmp.Or(earlier.Follows, earlier.Commit)
	}
	if s.present {
		landed.Commit = cmp.Or(s.Work, s.commit)
		landed.Before = ""
	}
	return landed
}
