package harness

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"fleetkit/lib/proc"
)

// round is the Conversation of an interactive harness: one turn of a sitting. An interrupt
// ends it as an answer does, since the harness is then simply idle.
type round struct {
	*sitting
	out    chan Event
	closed chan struct{} // by the caller, or at the end
	close  func()

	// These are guarded by the sitting's lock.
	status   Status
	first    int // the count of hearings before this turn
	empty    bool
	sending  int
	stuck    string
	stopping bool
	touched  time.Time // when a message was last sent
	nudged   bool
}

func (s *sitting) begin(prompt string, told bool) *round {
	s.typing.Lock() // until the prompt is in, so that no later message overtakes it
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &round{sitting: s, out: make(chan Event), closed: make(chan struct{}), first: s.hearing, touched: time.Now()}
	r.close = sync.OnceFunc(func() { close(r.closed) })
	s.events = append([]Event{{Kind: Started, Session: s.session}}, s.events...)
	switch r.empty = s.claimed || prompt == ""; {
	case told && !r.empty:
		s.unheard.add(prompt)
		fallthrough
	case r.empty:
		s.typing.Unlock()
	default:
		r.sending++
		go func() { _ = r.send(prompt) }()
	}
	if !s.begun {
		s.outcome = nil
	}
	s.inTurn, s.begun, s.claimed, s.typed = true, false, false, ""
	go r.run()
	return r
}

func (r *round) run() {
	defer close(r.out)
	var told Status
	for last := (*Event)(nil); last == nil; {
		var events []Event
		var status Status
		news := r.await(r.closed, func() bool {
			r.assess()
			events, status, last = r.events, r.status, r.verdict()
			if r.events = nil; last != nil {
				r.finish()
			}
			return len(events) > 0 || status != told || last != nil
		})
		if status != told && news {
			r.desk.Tell(status)
			told = status
		}
		for _, e := range events {
			r.out <- e
		}
		if last != nil && last.Kind == TurnEnd {
			r.out <- *last
		} else if last != nil || !news {
			r.close()
			r.desk.Close()
			r.out <- *cmp.Or(last, new(failed(Aborted, "interrupted")))
			return
		}
	}
}

func (r *round) finish() {
	if r.close(); r.stopping || r.outcome == nil || r.outcome.Text == "" {
		r.interrupted = time.Now()
	}
	r.inTurn, r.typed, r.outcome = false, "", nil
}

// assess works out the status, and tells the watchdogs when a wait for a person begins and ends.
func (r *round) assess() {
	was := r.status
	now := Status{Prompted: r.empty && r.mood != booting && r.mood != asking || r.hearing > r.first || was.Prompted}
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
		r.report(Event{Kind: Blocked, Text: now.Why})
	case r.mood == lingering:
		r.report(Event{Kind: Idle, Text: now.Why})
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
	case r.pane.Touched().After(r.touched) && r.hearing > r.first:
		r.unheard = nil
		r.report(say(Notice, "a message is left in the harness's editor, where a person is typing")...)
	case !r.nudged:
		r.nudged = true
		go r.pane.Type(enter)
	default:
		return waited > patience
	}
	return false
}

// verdict returns the turn's last event, once it is over.
func (r *round) verdict() *Event {
	failure := r.outcome != nil && r.outcome.Kind == Failed && r.outcome.Failure.Code != Aborted
	switch {
	case failure && (r.mood != busy || closed(r.left)):
		return r.outcome
	case closed(r.left):
		return r.exit()
	case r.sending > 0 || len(r.unheard) > 0 || r.mood != resting && (!r.stopping || r.mood != lingering && r.mood != opaque):
		return nil
	case r.outcome != nil && r.outcome.Kind == TurnEnd:
		return r.outcome
	case r.outcome != nil || r.stopping || r.hearing == r.first && r.empty && time.Since(r.since) > time.Second/2:
		return &Event{Kind: TurnEnd}
	}
	return nil
}

// exit judges a harness that has left in the middle of a turn.
func (r *round) exit() *Event {
	_, screenRead := r.seat.observer.(*screenReader)
	status := proc.ExitCode(r.pane.Wait())
	message := fmt.Sprintf("exited with status %d", status)
	// Once a harness that reports its errors is at work, its screen holds only the agent's words.
	if screenRead || !r.status.Prompted {
		message = strings.Join(append([]string{message}, lastLines(r.screen, 5)...), "\n")
	}
	switch {
	case status == 0 && r.status.Prompted && screenRead:
		return &Event{Kind: TurnEnd, Text: r.screen}
	case status == 0 && r.status.Prompted:
		return &Event{Kind: TurnEnd, Text: cmp.Or(r.outcome, &Event{}).Text}
	case r.status.Blocked || status == 128+int(syscall.SIGINT):
		return new(failed(Aborted, "a person closed it: "+message))
	}
	return new(failed("", message))
}

// send is Send for a caller that has counted itself in and holds the typing lock.
func (r *round) send(text string) error {
	defer r.typing.Unlock()
	err := r.deliver(letter{text: text, stuck: &r.stuck}, r.closed)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sending, r.touched, r.nudged, r.stopping = r.sending-1, time.Now(), false, false
	return err
}

func (r *round) Send(text string) error {
	r.mu.Lock()
	r.sending++
	r.mu.Unlock()
	r.typing.Lock()
	return r.send(text)
}

func (r *round) Interrupt() error {
	go r.await(r.closed, func() bool {
		if r.mood == booting || r.mood == resting && len(r.unheard) > 0 { // the key would come before the turn
			return false
		}
		if r.stopping = r.mood != asking || r.hearing > r.first; r.mood != resting && r.mood != lingering && r.stopping {
			go r.pane.Type(r.seat.interrupt)
		}
		return true
	})
	return nil
}

func (r *round) Events() <-chan Event       { return r.out }
func (r *round) Roots() []proc.ID           { return r.pane.Roots() }
func (r *round) SetModel(_, _ string) error { return errors.ErrUnsupported }
func (r *round) Close()                     { r.close() }
