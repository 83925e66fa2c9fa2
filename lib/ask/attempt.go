package ask

import (
	"context"
	"time"

	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/harness"
	"fleetkit/lib/task"
)

// saveEvery bounds how stale a record's live figures are, and how often they cost a write.
const saveEvery = time.Second

// attempt is one start of a harness.
type attempt struct {
	*turn
	record
	seat *seat
	talk harness.Conversation
	dog  watchdog.Dog

	resumed  bool   // it continues a session
	worktree string // the latest fingerprint
	tookUp   bool   // the agent has acted on the prompt
	edited   bool
	guessed  float64

	retrying *task.Failure // what the harness is trying again after
	retried  int

	unsaved <-chan time.Time
	moving  bool // it has been interrupted, to be resumed on the cheap model

	over, stopped bool // the outcome is settled; by ctx
	answer        string
	final         bool          // the answer ends the turn
	pause         time.Duration // before the next attempt
}

// run starts the harness and watches it until no process of it is left. How that went is in
// the attempt: the error is a failure to record it.
func (at *attempt) run(ctx context.Context) error {
	s := at.seat
	at.dog = watchdog.Dog{
		Limits: at.settings.Watchdogs, Window: s.ContextWindow, Endpoint: reachable(s.Endpoint),
		Left: at.timeLeft(), Changed: at.changed,
	}
	req := at.request()
	if s.agent.CountsTokens || s.Then != nil {
		at.worktree = at.fingerprint()
	}
	if err := at.open(req.Session); err != nil {
		return err
	}
	var err error
	if at.talk, err = at.Open(s.agent, req); err != nil {
		at.resumed, at.stopped = false, ctx.Err() != nil
		at.Failure = &task.Failure{Class: task.Unknown, Message: err.Error()}
		return nil
	}
	if !s.agent.CountsTokens { // it reports no tool calls either
		at.presume()
	}
	return at.watch(ctx)
}

func (at *attempt) changed() bool {
	before := at.worktree
	at.worktree = at.fingerprint()
	return at.worktree != before
}

func (at *attempt) watch(ctx context.Context) (err error) {
	events, cancelled, unanswered := at.talk.Events(), ctx.Done(), make(chan struct{}, 1)
	timer := time.NewTimer(at.dog.Due())
	defer timer.Stop()
	last := time.Now()
	pass := func() {
		now := time.Now()
		at.dog.Pass(now.Sub(last)) // on the monotonic clock, which stops when the machine does
		last = now
	}
	for {
		select {
		case e, ok := <-events:
			if pass(); !ok {
				at.settle(&task.Failure{Class: task.Unknown, Message: "the harness ended without an answer"})
				return err
			}
			if unsaved := at.see(e); unsaved != nil {
				err = unsaved
				at.end(nil)
			}
		case <-timer.C:
			pass()
		case <-at.unsaved:
			pass()
			at.saveLive()
		case <-unanswered:
			pass()
			at.kill(at.dog.Unanswered())
		case <-cancelled:
			cancelled, at.stopped = nil, !at.over
			at.end(&task.Failure{Class: task.Aborted, Message: context.Cause(ctx).Error()})
		}
		if at.over {
			timer.Stop()
			continue
		}
		kill, knock := at.dog.Check()
		if at.kill(kill); knock {
			go knockAt(at.seat.Endpoint, at.settings.Watchdogs.Backend.D(), unanswered)
		}
		timer.Reset(at.dog.Due())
	}
}

// settle decides the outcome, if nothing has yet. So the first cause wins, and what a harness
// says as it dies is not taken for a failure of its own.
func (at *attempt) settle(f *task.Failure) {
	if !at.over {
		at.over, at.Failure = true, f
	}
}

// end is the one way in which we end a harness.
func (at *attempt) end(f *task.Failure) {
	at.settle(f)
	at.talk.Close()
}

func (at *attempt) kill(k *watchdog.Kill) {
	if k == nil || at.over {
		return
	}
	if at.retrying != nil && (k.By == watchdog.StreamStall || k.By == watchdog.BackendDead) {
		at.end(at.retrying) // the cause of the silence is known
		return
	}
	f := &task.Failure{Class: task.Aborted, Message: k.Why}
	if k.By == watchdog.BackendDead {
		f.Class = task.Transient
	}
	at.KilledBy = string(k.By)
	at.end(f)
	at.notice("killed by %s: %s", k.By, k.Why)
}

// release lets other runs try the model.
func (at *attempt) release() {
	if at.seat.probe != nil {
		at.seat.probe.Release()
		at.seat.probe = nil
	}
}
