package supervise

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
)

const (
	milestoneTries = 3   // How often failed checks go back to the worker.
	fullContext    = 0.6 // Past this share of the context window, the next milestone starts a new conversation.
)

// currentMilestone returns the index of the first milestone that is not done, or -1.
func currentMilestone(r *task.Run) int {
	return slices.IndexFunc(r.Milestones, func(p task.Progress) bool { return p.State != task.MilestoneDone })
}

// reviewMilestone checks the milestone in progress, and tells the worker what comes next.
func (s *supervisor) reviewMilestone(ctx context.Context, t *task.Task) (*task.Task, error) {
	var checks []task.Check
	if i := currentMilestone(t.Run); i >= 0 && len(t.Milestones[i].DoneWhen.Checks()) > 0 {
		err := s.inFreshCheckout(ctx, t, func(c checkout.Checkout) (err error) {
			checks, err = c.Checks(ctx, t.Milestones[i].DoneWhen.Checks(), t.CheckTimeout(0))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var outcome error
	t, err := s.update(func(r *task.Run) { outcome = stepMilestones(r, t.Milestones, checks) })
	if err == nil && outcome != nil && t.Route.Ladder != nil {
		return s.failRung(t, outcome, checks)
	}
	return t, cmp.Or(err, outcome)
}

// stepMilestones moves a run on, given the results of the present milestone's checks.
func stepMilestones(r *task.Run, milestones []task.Milestone, checks []task.Check) error {
	i := currentMilestone(r)
	switch {
	case r.Milestones == nil:
		for _, m := range milestones {
			r.Milestones = append(r.Milestones, task.Progress{Title: m.Title, State: task.MilestonePending})
		}
		beginMilestone(r, milestones, 0)
	case i < 0:
		// Every milestone is done, and this turn was a rework or an answer to a person.
	case checkout.Failure(checks) == "":
		r.Milestones[i].State = task.MilestoneDone
		if i+1 < len(milestones) {
			beginMilestone(r, milestones, i+1)
		}
	default:
		if err := correctMilestone(r, i, checks); err != nil {
			return err // The turn stays unreviewed, so that a retry starts with these checks.
		}
	}
	markReviewed(r)
	return nil
}

// reviewIsDue reports whether a milestone or a loop has yet to judge the latest turn, or to begin.
// A turn that ended in a question, or whose work could not be taken, is not judged: the worker has not finished.
func reviewIsDue(r *task.Run) bool {
	return r.Turns >= r.NextReview && r.Question == "" && r.Repairs == 0
}

// markReviewed notes that the milestone or the loop has judged every turn so far.
func markReviewed(r *task.Run) { r.NextReview = r.Turns + 1 }

// correctMilestone gives a milestone's failed checks back to the worker, until its tries are used up.
func correctMilestone(r *task.Run, i int, checks []task.Check) error {
	progress := &r.Milestones[i]
	if progress.Tries >= milestoneTries {
		if progress.State == task.MilestoneWorking {
			progress.State = task.MilestoneFailed
			return fault.Fail(fault.Milestone, "milestone %d, %q, still fails after %d corrections: %s",
				i+1, progress.Title, milestoneTries, checkout.Failure(checks))
		}
		// A person has retried the failed run, so the milestone gets all its tries again.
		progress.Tries = 0
	}
	progress.State = task.MilestoneWorking
	progress.Tries++

	var p page
	p.add("Milestone %d is not done: its checks fail on what you left. Mend that.", i+1)
	p.add("%s", checkout.Report(checks))
	r.Post(task.Message{Text: p.String()})
	return nil
}

func beginMilestone(r *task.Run, milestones []task.Milestone, i int) {
	m := milestones[i]
	var p page
	p.add("# Milestone %d of %d: %s", i+1, len(milestones), m.Title)
	if m.Brief != "" {
		p.add("%s", m.Brief)
	}
	if len(m.DoneWhen) > 0 {
		p.section("This milestone is done when", prompt.Bullets(conditions(m.DoneWhen)))
	}
	p.add("Do this milestone only, then end your answer.")
	r.Milestones[i].State = task.MilestoneWorking
	r.Post(task.Message{Text: p.String(), Fresh: contextIsFull(r)})
}

func contextIsFull(r *task.Run) bool {
	for _, a := range slices.Backward(r.Attempts) {
		if a.Purpose.Works() {
			return a.ContextWindow > 0 && float64(a.Usage.Context) > fullContext*float64(a.ContextWindow)
		}
	}
	return false
}

// inFreshCheckout runs fn on the run's commit alone. In the worktree, an ignored file could
// sway a check, and what the check leaves would be committed.
func (s *supervisor) inFreshCheckout(ctx context.Context, t *task.Task, fn func(checkout.Checkout) error) error {
	r := t.Run
	logs := s.store.Dir(s.id, "review")
	c, err := checkout.Fresh(s.store.Home, t, cmp.Or(r.Commit, r.BaseCommit), filepath.Join(logs, "checkout"), logs)
	if err != nil {
		return err
	}
	defer c.Discard()
	c.Base = r.BaseCommit
	if err := c.Prepare(ctx, t); err != nil {
		return err
	}
	return fn(c)
}
