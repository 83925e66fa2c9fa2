package supervise

import (
	"fmt"
	"time"

	"fleetkit/lib/checkout"
	"fleetkit/lib/disk"
	"fleetkit/lib/ladder"
	"fleetkit/lib/ledger"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// rungIsDue reports whether a run has yet to begin on a rung of its ladder. A ladder that learns chooses
// again at each start until its rung has done some work, since that model may be out of reach.
func (s *supervisor) rungIsDue(t *task.Task) bool {
	if t.Route.Ladder == nil {
		return false
	}
	choosesAgain := mayChoose(t) && !s.choseRung
	return !t.Route.Ladder.Begun || choosesAgain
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
			t.Route = ladder.WithoutRetired(s.store.Home, t.Route)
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

// failRung counts a milestone that its worker could not mend as an audit's last disapproval would
// count. It returns the failure if there is no rung to climb to.
func (s *supervisor) failRung(t *task.Task, failure error, checks []task.Check) (*task.Task, error) {
	verdict := ledger.Judged(t)
	verdict.Verdict = task.Disapproved
	verdict.Message = failure.Error()
	if err := ledger.Append(s.store.Home, verdict); err != nil {
		return nil, err
	}
	if !ladder.Climbs(s.store.Home, t, s.journal.Note) {
		return t, failure
	}
	findings := fmt.Sprintf("The checks of milestone %d failed.\n\n%s", currentMilestone(t.Run)+1, checkout.Report(checks))
	return s.apply(nil, lifecycle.Climb{Reason: failure.Error(), Findings: findings})
}
