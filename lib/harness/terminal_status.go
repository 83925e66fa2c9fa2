package harness

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

const (
	// exitDelay is how long a harness may take from aborting its turn to exiting, when a signal ends it.
	exitDelay = 2 * time.Second
	// quitDelay is how long a harness may take to exit after the keys that ask it to.
	quitDelay = 10 * time.Second
)

// heardAny reports whether the harness has taken up a message in this turn.
func (t *terminalTurn) heardAny() bool { return t.heardCount > t.heardBefore }

// assess works out the status, and tells the watchdogs when a wait for a person begins and ends.
func (t *terminalTurn) assess() {
	was, now := t.status, t.presentStatus()
	if now.Blocked && was.Blocked && words(now.Why) == words(was.Why) {
		now.Why = was.Why // only a clock or a spinner has changed
	}
	t.status = now
	if now.Why == was.Why {
		return
	}
	switch {
	case now.Blocked:
		t.Report(model.Event{Kind: model.Blocked, Text: now.Why})
	case t.State == StateBackground:
		t.Report(model.Event{Kind: model.Idle, Text: now.Why})
	default:
		t.Report(wire.Alive()...)
	}
}

func (t *terminalTurn) presentStatus() Status {
	opened := t.promptless && t.State != StateStarting && t.State != StateDialog
	now := Status{Prompted: t.status.Prompted || t.heardAny() || opened}

	ignored := t.chaseMessage()
	showsDialog := t.State == StateDialog && time.Since(t.since) > time.Second/4
	stuckAtStart := t.State == StateStarting && t.Screen != "" && t.StillFor(stuckAfter)
	switch {
	case showsDialog || stuckAtStart:
		now.Blocked, now.Why = true, dialogText(t.Screen)
	case t.stuck != "" || ignored:
		now.Blocked, now.Why = true, cmp.Or(t.stuck, "it has not taken the message that was given to it")+":\n"+dialogText(t.Screen)
	case t.State == StateBackground:
		now.Why = "a background task that it started is still running"
	case t.State == StateUnknown:
		now.Why = `whether it is working or idle cannot be known, so its turn ends when it exits; "idle" in fleet.json can say what its prompt looks like`
	}
	return now
}

// chaseMessage deals with a harness that is idle although it has a message of ours. The message
// is then in its editor: an Enter was lost, or an interrupt has put it back there. The result says
// whether it is time to call a person.
func (t *terminalTurn) chaseMessage() (ignored bool) {
	waited := min(time.Since(t.since), time.Since(t.lastSent))
	if !t.State.atPrompt() || len(t.unheard) == 0 || t.sending > 0 || waited < nudgeAfter {
		return false
	}
	switch {
	case t.pane.Touched().After(t.lastSent) && t.heardAny():
		t.unheard = nil
		t.Report(wire.Say(model.Notice, "a message is left in the harness's editor, where a person is typing")...)
	case !t.nudged:
		t.nudged = true
		go t.pane.Type(enter)
	default:
		return waited > stuckAfter
	}
	return false
}

// lastEvent returns the event that ends the turn, or nil while that goes on.
func (t *terminalTurn) lastEvent() *model.Event {
	gone := closed(t.exited)
	failure := t.Outcome != nil && t.Outcome.Kind == model.Failed && t.Outcome.Failure.Code != model.Aborted
	switch {
	case failure && (t.State != StateBusy || gone):
		return t.Outcome
	case gone:
		return new(t.exitEvent())
	case t.mayGoOn():
		return nil
	case t.answered():
		return t.Outcome
	}
	// A turn with no answer ends when it is interrupted, or when its only job was to open the interface.
	// A harness that aborts without our asking may be on its way out after a signal, so that is waited for.
	abortedByPerson := t.Outcome != nil && time.Since(t.since) > exitDelay
	onlyOpened := t.Outcome == nil && t.promptless && !t.heardAny() && time.Since(t.since) > time.Second/2
	if t.stopping || abortedByPerson || onlyOpened {
		return &model.Event{Kind: model.TurnEnd}
	}
	return nil
}

// mayGoOn reports whether the harness has, or may have, more to do in this turn.
func (t *terminalTurn) mayGoOn() bool {
	if t.sending > 0 || len(t.unheard) > 0 {
		return true
	}
	switch t.State {
	case StateIdle:
		return false
	case StateBackground, StateUnknown:
		return !t.stopping
	}
	return true
}

func (t *terminalTurn) answered() bool { return t.Outcome != nil && t.Outcome.Kind == model.TurnEnd }

// exitEvent judges a harness that has left in the middle of a turn.
func (t *terminalTurn) exitEvent() model.Event {
	status := proc.ExitCode(t.pane.Wait())
	message := fmt.Sprintf("exited with status %d", status)
	// Once a harness that reports its errors is at work, its screen holds only the agent's words.
	if t.knownByScreen() || !t.status.Prompted {
		message = strings.Join(append([]string{message}, LastLines(t.Screen, 5)...), "\n")
	}
	finished := status == 0 && t.status.Prompted
	switch {
	case finished && t.knownByScreen():
		return model.Event{Kind: model.TurnEnd, Text: t.Screen}
	case finished && t.answered():
		return *t.Outcome
	case t.signalled():
		return wire.Signalled(status)
	case finished:
		return model.Event{Kind: model.TurnEnd}
	case t.status.Blocked || status == wire.StatusInterrupted:
		return wire.Failed(model.Aborted, "a person closed it: "+message)
	}
	return wire.Failed("", message)
}

// signalled reports whether a harness that has gone was ended by a signal from outside. The exit
// status alone does not tell: Ctrl-C gives that of SIGINT, and pi and claude answer some signals
// with a clean exit. Nothing else makes them leave unless they are asked to.
func (s *instance) signalled() bool {
	asked := time.Since(s.pane.Touched()) < quitDelay || time.Since(s.commanded) < quitDelay
	switch status := proc.ExitCode(s.pane.Wait()); status {
	case 0:
		return !asked && !s.knownByScreen()
	case wire.StatusInterrupted:
		return !asked
	default:
		return wire.EndedBySignal(status)
	}
}

func (s *instance) knownByScreen() bool {
	_, screenRead := s.launch.Observer.(*screenReader)
	return screenRead
}
