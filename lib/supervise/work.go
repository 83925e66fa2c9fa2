package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"fleetkit/lib/ask"
	"fleetkit/lib/git"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// work takes the run's next step until none is left. Whatever milestones, loops, audits and
// people have to say reaches the worker the same way: as messages in the inbox.
func (s *supervisor) work(ctx context.Context) error {
	t, err := s.prepare(ctx)
	for t != nil && err == nil && ctx.Err() == nil {
		switch r := t.Run; {
		case r.Thread.Answer != nil:
			t, err = s.commitStoredAnswer(t)
		case r.Setups.Applied < r.Setups.Edits:
			t, err = s.setUpAgain(ctx, t)
		case t.Design && r.Design == "":
			t, err = s.design(ctx, t)
		case reviewIsDue(r) && len(t.Milestones) > 0:
			t, err = s.reviewMilestone(ctx, t)
		case reviewIsDue(r) && t.Loop != nil:
			t, err = s.reviewIteration(ctx, t)
		case s.commandIsNext(r):
			t, err = s.command(ctx, t)
		case r.Turns == 0 || len(r.Unanswered()) > 0 || r.Relaunch.Is(task.Asked, task.Trying):
			t, err = s.turn(ctx, t, "")
		case s.terminal != nil:
			t, err = s.rest(ctx, t)
		default:
			return nil
		}
	}
	return cmp.Or(err, context.Cause(ctx))
}

// asker returns a conversation with a chain, in the run's worktree and on its record.
func (s *supervisor) asker(t *task.Task, chain []model.Member) (*ask.Asker, error) {
	generation, err := routing.Open(s.store.Home, t.Run.Generation)
	return &ask.Asker{
		Home: s.store.Home, Task: t.ID, Chain: chain, Generation: generation,
		Dir: t.Run.Worktree, Scratch: s.store.Dir(t.ID, "worker"),
		ReadOnly: t.Kind == task.Scout, Budget: t.Budget, Journal: s.journal,
	}, err
}

// worker returns the worker's conversation, for a prompt that holds the first given messages.
func (s *supervisor) worker(t *task.Task, given int) (*ask.Asker, error) {
	asker, err := s.asker(t, t.Route.Chain)
	asker.Open = s.opener(given)
	if s.terminal != nil {
		asker.Resumes = s.terminal.Resumes
	}
	asker.Handover = func() string { return s.handover(t, given) }
	asker.Fingerprint = func() string {
		fingerprint, _ := git.At(t.Run.Worktree).Fingerprint(t.Run.Leftovers) // An error only means no sign of change.
		return fingerprint
	}
	return asker, err
}

// turn gives the worker all that it has yet to answer, or else what a person has typed into its
// interface, and commits what comes of it.
func (s *supervisor) turn(ctx context.Context, t *task.Task, typed string) (*task.Task, error) {
	if err := s.beginMerges(t); err != nil {
		return nil, err
	}
	given := s.promptable(t.Run)
	prompt := nextPrompt(t, s.needs(t), given)
	prompt.Text = cmp.Or(prompt.Text, typed)
	reply, err := s.askWorker(ctx, prompt, given)
	return s.endTurn(t, turnEnd{purpose: prompt.Purpose, prompted: prompt.Text != "", answer: reply.Text, err: err})
}

// commitStoredAnswer ends a turn whose supervisor died between the agent's answer and the commit.
func (s *supervisor) commitStoredAnswer(t *task.Task) (*task.Task, error) {
	r := t.Run
	s.journal.Note("the agent had answered already, so its work is committed and it is not asked again")
	prompted := r.Turns == 0 || r.Delivered > r.Answered
	return s.endTurn(t, turnEnd{purpose: r.Thread.Answer.Purpose, prompted: prompted, answer: r.Thread.Answer.Text})
}

// turnEnd is how a turn ended.
type turnEnd struct {
	purpose  task.Purpose
	prompted bool // It is false when an interface was only opened.
	answer   string
	err      error
}

// endTurn commits the work however the turn ended, so that it is on the branch for whoever looks next.
func (s *supervisor) endTurn(t *task.Task, end turnEnd) (*task.Task, error) {
	turnErr := end.err
	commit, base, err := s.commit(t, end.purpose)
	if err != nil {
		return nil, errors.Join(turnErr, err)
	}
	noteTurn := func(r *task.Run) {
		r.Commit, r.BaseCommit = commit, base
		r.Thread.Answer = nil

		// An interrupted headless run stops, unless there is more to tell it.
		switch interrupted := turnErr != nil && r.Interrupt; {
		case interrupted && r.Delivered == len(r.Messages):
			r.Stop = true
		case interrupted:
			turnErr = nil
		case turnErr != nil:
		case !end.prompted && end.answer == "":
			r.Answered = r.Delivered
		default:
			r.Turns++
			r.Answered = r.Delivered
			r.Answer = end.answer
			r.Summary, r.Question = task.ReadAnswer(end.answer)
			s.unanswered = end.answer == "" || r.Interrupt
		}
	}
	t, err = s.apply(noteTurn, lifecycle.EndTurn{})
	if err == nil && t.Run.Loop != nil && t.Run.Loop.Stopped == "" && overBudget(turnErr) {
		return s.endLoop(t, "budget")
	}
	return t, cmp.Or(turnErr, err)
}

// commit commits the worktree, and returns the commit and what it is now based on.
func (s *supervisor) commit(t *task.Task, purpose task.Purpose) (commit, base string, err error) {
	r := t.Run
	if t.Kind == task.Scout {
		return r.BaseCommit, r.BaseCommit, nil
	}
	worktree := git.At(r.Worktree)

	// The agent's git may have been killed with it.
	if err := worktree.Unlock(r.Worktree, r.Branch); err != nil {
		return "", "", err
	}
	if commit, err = worktree.CommitAll(r.Branch, r.BaseCommit, commitMessage(t, purpose), r.Leftovers); err != nil {
		return "", "", fmt.Errorf("cannot commit the work in %s: %w", r.Worktree, err)
	}
	base = r.BaseCommit
	for _, m := range r.Unanswered() {
		if m.Merge == "" {
			continue
		}
		if merged, _ := worktree.Contains(commit, m.Merge); merged {
			base = m.Merge // The audit is to see this task's changes alone.
		}
	}
	return commit, base, nil
}

// beginMerges merges what messages ask for, leaving the conflicts to the worker. We run git
// for it because a sandboxed worker may not write to the repository.
func (s *supervisor) beginMerges(t *task.Task) error {
	worktree := git.At(t.Run.Worktree)
	for _, m := range t.Run.Unanswered() {
		if m.Merge == "" || worktree.Merging() {
			continue
		}
		_, err := worktree.Merge(m.Merge, fmt.Sprintf("Merge %.12s into %s", m.Merge, t.Run.Branch), worktree)
		if _, conflict := errors.AsType[*git.Conflict](err); err != nil && !conflict {
			return err
		}
	}
	return nil
}
