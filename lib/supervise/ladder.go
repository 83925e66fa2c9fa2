package supervise

import (
	"fmt"
	"time"

	"fleetkit/lib/checkout"
	"fleetkit/lib/disk"
	"fleetkit/lib/ladder"
	"fleetkit/lib/ledger"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
	"fleetkit/lib/workspace"
)

// rungIsDue reports whether a run has yet to begin on a rung of its ladder. One whose rung has done
// no work chooses again whenever it is started, since that model may be out of reach.
func (s *supervisor) rungIsDue(t *task.Task) bool {
	l := t.Route.Ladder
	return l != nil && (!l.Begun || (mayChoose(t) && !s.choseRung))
}

// mayChoose reports whether the ledger is to say which rung is next. It does not overrule a relaunch.
func mayChoose(t *task.Task) bool {
	r := t.Run
	return t.Route.Ladder.Learn && r.Turns == 0 && !r.Thread.Begun && r.Relaunch == nil
}

// beginRung settles which rung a run is on, and tells the ledger. Runs take turns at this, so that
// each sees which untried models the others have taken.
func (s *supervisor) beginRung() (t *task.Task, err error) {
	s.choseRung = true
	err = disk.Locked(s.store.Home.State("ladder.lock"), func() error {
		if t, err = s.store.Load(s.id); err != nil {
			return err
		}
		var evidence ladder.Evidence
		if t.Route.Ladder != nil && mayChoose(t) {
			if evidence, err = ladder.Read(s.store.Home); err != nil {
				return fmt.Errorf("its ladder cannot learn from the ledger: %w", err)
			}
		}
		var why string
		t, err = s.store.Update(s.id, func(t *task.Task) error {
			why = standOnRung(t, evidence)
			return nil
		})
		if err != nil || why == "" {
			return err
		}
		s.journal.Note("%s takes the task, as %s", t.Route.Chain[0], why)
		return ledger.Append(s.store.Home, ledger.RungBegun(t, why))
	})
	return t, err
}

// standOnRung marks the route's rung as begun, after choosing it if there is evidence to go by. It
// returns the reason, or "" if an edit has just taken the ladder away.
func standOnRung(t *task.Task, evidence ladder.Evidence) (why string) {
	if t.Route.Ladder == nil {
		return ""
	}
	if evidence != nil && mayChoose(t) {
		best := ladder.Rank(t.Route.Ladder.Open(), evidence[ladder.ScopeOf(t, t.Route)], time.Now())[0]
		t.Route = t.Route.OnRung(best.Rung)
		why = ": " + best.Why()
	}
	t.Route.Ladder.Begun = true
	return fmt.Sprintf("rung %d of its ladder%s", t.Route.Ladder.On, why)
}

// discard clears away the workspace of a rung that has failed. The work is saved and the record
// reset before anything is deleted, so a successor never takes half a workspace for work.
func (s *supervisor) discard(t *task.Task) (_ *task.Task, err error) {
	if s.terminal != nil {
		s.terminal.Close()
	}
	if t.Run.Prepared {
		if t, err = s.forgetWork(t); err != nil {
			return nil, err
		}
	}
	if err := workspace.Discard(t); err != nil {
		return nil, err
	}
	s.journal.Note("the work at %.12s is discarded, and the next rung starts from the base", t.Run.LastDiscarded().Commit)
	return s.update(func(r *task.Run) { r.Discarded[len(r.Discarded)-1].Pending = false })
}

// forgetWork keeps the failed work, with whatever a person has added since it was judged.
func (s *supervisor) forgetWork(t *task.Task) (_ *task.Task, err error) {
	saved := workspace.Saved{Commit: t.Run.Commit, Base: t.Run.BaseCommit}
	if workspace.Exists(t.Run) {
		if saved, err = s.save(t); err != nil {
			return nil, err
		}
	}
	generation, err := routing.Open(s.store.Home, t.Run.Generation)
	if err != nil {
		return nil, err
	}
	return s.update(func(r *task.Run) {
		kept := &r.Discarded[len(r.Discarded)-1]
		kept.Commit, kept.BaseCommit = saved.Commit, saved.Base
		r.ForgetWork()

		// With no designer, the design was that of the rung which has failed.
		if len(generation.Dispatch.Designer) == 0 {
			r.Design = ""
		}
	})
}

// failRung counts a milestone that its worker could not mend as an audit's last disapproval would
// count. It returns the failure if there is no rung to climb to.
func (s *supervisor) failRung(t *task.Task, failure error, checks []task.Check) (*task.Task, error) {
	verdict := ledger.Judged(t)
	verdict.Verdict = task.Disapproved
	verdict.Message = failure.Error()
	if err := ledger.Append(s.store.Home, verdict); err != nil {
		return nil, err
	}
	if !t.MayClimb() {
		return t, failure
	}
	findings := fmt.Sprintf("The checks of milestone %d failed.\n\n%s", currentMilestone(t.Run)+1, checkout.Report(checks))
	return s.apply(nil, lifecycle.Climb{Reason: failure.Error(), Findings: findings})
}
