package harness

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"
	"time"

	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// assess works out the status, and tells the watchdogs when a wait for a person begins and ends.
func (r *round) assess() {
	was := r.status
	now := Status{Prompted: r.empty && r.mood != booting && r.mood != asking || r.heardCount > r.first || was.Prompted}
	ignored := r.ignored()
	switch {
	case r.mood == asking && time.Since(r.since) > time.Second/4, r.mood == booting && r.screen != "" && r.stillFor(patience):
		now.Blocked, now.Why = true, dialogText(r.screen)
	case r.stuck != "" || ignored:
		now.Blocked, now.Why = true, cmp.Or(r.stuck, "it has not taken the message that was given to it")+":\n"+dialogText(r.screen)
	case r.mood == lingering:
		now.Why = "a background task that it started is still running"
	case r.mood == opaque:
		now.Why = `whether it is working or idle cannot be known, so its turn ends when it exits; "idle" in fleet.json can say what its prompt looks like`
	}
	if now.Blocked && was.Blocked && words(now.Why) == words(was.Why) {
		now.Why = was.Why
	}
	switch r.status = now; {
	case now.Why == was.Why:
	case now.Blocked:
		r.report(model.Event{Kind: model.Blocked, Text: now.Why})
	case r.mood == lingering:
		r.report(model.Event{Kind: model.Idle, Text: now.Why})
	default:
		r.report(alive()...)
	}
}

// ignored deals with a harness that is idle although it has a message of ours. That is in its
// editor: an Enter was lost, or an interrupt has put it back there.
func (r *round) ignored() bool {
	waited := min(time.Since(r.since), time.Since(r.touched))
	switch {
	case r.mood != resting && r.mood != lingering || len(r.unheard) == 0 || r.sending > 0 || waited < nudgeAfter:
	case r.pane.Touched().After(r.touched) && r.heardCount > r.first:
		r.unheard = nil
		r.report(say(model.Notice, "a message is left in the harness's editor, where a person is typing")...)
	case !r.nudged:
		r.nudged = true
		go r.pane.Type(enter)
	default:
		return waited > patience
	}
	return false
}

// verdict returns the turn's last event, once it is over.
func (r *round) verdict() *model.Event {
	failure := r.outcome != nil && r.outcome.Kind == model.Failed && r.outcome.Failure.Code != model.Aborted
	switch {
	case failure && (r.mood != busy || closed(r.left)):
		return r.outcome
	case closed(r.left):
		return r.exit()
	case r.sending > 0 || len(r.unheard) > 0 || r.mood != resting && (!r.stopping || r.mood != lingering && r.mood != opaque):
		return nil
	case r.outcome != nil && r.outcome.Kind == model.TurnEnd:
		return r.outcome
	case r.outcome != nil || r.stopping || r.heardCount == r.first && r.empty && time.Since(r.since) > time.Second/2:
		return &model.Event{Kind: model.TurnEnd}
	}
	return nil
}

// exit judges a harness that has left in the middle of a turn.
func (r *round) exit() *model.Event {
	_, screenRead := r.seat.observer.(*screenReader)
	status := proc.ExitCode(r.pane.Wait())
	message := fmt.Sprintf("exited with status %d", status)
	// Once a harness that reports its errors is at work, its screen holds only the agent's words.
	if screenRead || !r.status.Prompted {
		message = strings.Join(append([]string{message}, lastLines(r.screen, 5)...), "\n")
	}
	switch {
	case status == 0 && r.status.Prompted && screenRead:
		return &model.Event{Kind: model.TurnEnd, Text: r.screen}
	case status == 0 && r.status.Prompted:
		return &model.Event{Kind: model.TurnEnd, Text: cmp.Or(r.outcome, &model.Event{}).Text}
	case r.status.Blocked || status == 128+int(syscall.SIGINT):
		return new(failed(model.Aborted, "a person closed it: "+message))
	}
	return new(failed("", message))
}
