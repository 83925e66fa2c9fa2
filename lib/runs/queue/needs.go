package queue

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// Needs is what a run's dependencies allow. With no field set, it may go on.
type Needs struct {
	Awaited  []*task.Task // These may yet be done.
	Doomed   string       // This is why one of them will not be.
	Stranded bool         // They conflict, and one of them will not land unless a person lands it.
	Unlanded []string     // Its landing has been refused for these, which have still not landed.
	Landings []string     // The run's own landing waits for these.
	InLine   bool         // It has its place in the landing queue.
}

// Needs says how the dependencies of a run stand. Once it has begun, they hold back only its landing.
func (q Queue) Needs(t *task.Task) (needs Needs) {
	r := t.Run
	if r.Finishing() && r.Finish.Land && t.Verdict() == task.Approved {
		needs.Landings = q.AwaitedLandings(t)
		needs.InLine = q.inLine(t)
	}
	if refusedForNeeds(t) {
		needs.Unlanded = q.unlanded(t)
	}
	if r.Prepared {
		return needs
	}
	for _, id := range t.Needs {
		need, err := q.Load(id)
		switch {
		case fault.Is(err, fault.NoSuchRun), err == nil && need.Run.Removed && need.Landed == nil:
			return Needs{Doomed: fmt.Sprintf("it needs %s, which was removed", id)}
		case err != nil:
			return Needs{Doomed: fmt.Sprintf("it needs %s: %v", id, err)}
		}
		if _, failure := outcomeOf(need); failure != "" {
			return Needs{Doomed: fmt.Sprintf("it needs %s, which %s", id, failure)}
		}
		if r.AwaitsLandings() && MustLandFirst(need, t) {
			needs.Stranded = needs.Stranded || !landsByItself(need)
		}
		if Awaits(t, need) {
			needs.Awaited = append(needs.Awaited, need)
		}
	}
	return needs
}

// Awaits reports whether a dependency keeps a run from beginning.
func Awaits(t, need *task.Task) bool {
	done, _ := outcomeOf(need)
	return !done || (t.Run.AwaitsLandings() && MustLandFirst(need, t))
}

// outcomeOf says whether a dependency is done, or why it never will be. A disapproval that is
// sent back for rework is stored together with the requeueing, so one on a finished run is final.
func outcomeOf(need *task.Task) (done bool, failure string) {
	state := need.Run.State
	verdict := need.Verdict()
	switch {
	case need.IsReverted():
		return false, "was reverted"
	case need.IsLanded():
		return true, ""
	case state == task.Failed:
		return false, "failed"
	case state.Ended() && state != task.Finished:
		return false, "was " + string(state)
	case state != task.Finished && state != task.Idle:
		return false, ""
	case need.Rejection() != nil:
		return false, "was rejected"
	case verdict == task.Disapproved:
		return false, "was disapproved"
	case verdict == task.Impossible:
		return false, "was judged impossible"
	}

	// Nothing is built on work that its ladder may yet discard.
	needsNoAudit := len(need.Contract()) == 0 && !need.MayClimb()
	if verdict == task.Approved || needsNoAudit {
		return true, ""
	}

	// A stored plan that has ended will bring no audit, unless it only waits for its branch to be mended.
	if need.Run.Settled() && need.Outcome() != nil && !need.AwaitsMending() {
		return false, "got no verdict"
	}
	return false, ""
}

// MustLandFirst reports whether landing a dependency would change what a run is built on.
func MustLandFirst(need, t *task.Task) bool {
	if need.Kind == task.Scout || need.IsLanded() {
		return false
	}
	return need.Run.Repo == t.Run.Repo && need.Run.Into == t.Run.Into
}

func landsByItself(t *task.Task) bool {
	plan := t.Run.Finish
	return plan != nil && plan.Land && !t.Run.Settled()
}

// AwaitedLandings lists the dependencies that must land before a run does, and are still on their way.
func (q Queue) AwaitedLandings(t *task.Task) (ids []string) {
	for _, id := range t.Needs {
		need, err := q.Load(id)
		switch {
		case err != nil, need.InBranch(): // The landing itself reports one that is missing.
		case !need.Run.Settled():
			ids = append(ids, id)
		case need.Kind == task.Scout: // It has nothing to land, but what it needs may have.
			ids = append(ids, q.AwaitedLandings(need)...)
		}
	}
	return ids
}

// refusedForNeeds reports whether a stored plan has ended because a dependency had not landed.
func refusedForNeeds(t *task.Task) bool {
	if t.Standing() != task.StandingNotLanded {
		return false
	}
	return fault.Is(t.Outcome(), fault.NeedsUnlanded) || fault.Is(t.Outcome(), fault.NeedDropped)
}

// unlanded lists the dependencies for which a run's landing would be refused.
func (q Queue) unlanded(t *task.Task) (ids []string) {
	for _, id := range t.Needs {
		need, err := q.Load(id)
		switch {
		case err != nil:
		case need.Kind == task.Scout:
			ids = append(ids, q.unlanded(need)...)
		case !need.InBranch():
			ids = append(ids, id)
		}
	}
	return ids
}

// needsLiveRun reports whether one of a run's dependencies has a supervisor.
func (q Queue) needsLiveRun(t *task.Task) bool {
	return slices.ContainsFunc(t.Needs, q.SupervisorLives)
}

// Standstill says what a person or another command must do before any of these runs can
// move, or returns "" when they are moving by themselves.
func (q Queue) Standstill(left map[string]*task.Task, o Outlook) string {
	for _, t := range left {
		waitsForSlot := o.Paused == "" && len(t.Needs) == 0
		if t.Run.State != task.Queued || waitsForSlot {
			return ""
		}
	}
	if o.Paused != "" {
		return "the queue is paused: " + o.Paused
	}
	var audits, blocked, red []string
	for _, t := range left {
		awaited := q.Needs(t).Awaited
		if len(awaited) == 0 {
			return ""
		}
		for _, need := range awaited {
			switch {
			case left[need.ID] != nil:
			case !need.Run.Settled():
				return ""
			case need.AwaitsMending():
				red = append(red, need.ID)
			case need.Run.State == task.Blocked:
				blocked = append(blocked, need.ID)
			default:
				audits = append(audits, need.ID)
			}
		}
	}
	list := func(ids []string) string { return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), " ") }
	switch {
	case len(red) > 0:
		return fmt.Sprintf("all that is left waits on %s, whose base is red; mend the branch, and they go on by themselves", list(red))
	case len(audits) > 0:
		return fmt.Sprintf("all that is left waits on an audit of %s; unless one is under way, run audit-run %[1]s", list(audits))
	case len(blocked) > 0:
		return fmt.Sprintf("all that is left waits on %s, which a person must unblock; see control status", list(blocked))
	}
	return ""
}
