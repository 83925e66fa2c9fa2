package ask

import (
	"context"
	"sync"
	"time"

	"fleetkit/lib/ask/quota"
	"fleetkit/lib/ask/watchdog"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// saveEvery bounds how stale a record's live figures are, and how often they cost a write.
const saveEvery = time.Second

// attempt is one start of a harness.
type attempt struct {
	*turn
	record
	member       *candidate
	conversation harness.Conversation
	watchdog     watchdog.Watchdog
	placement    placement

	resumed      bool    // it continues a session
	worktree     string  // the latest fingerprint
	tookUp       bool    // the agent has acted on the prompt
	spoke        bool    // the agent has said something
	edited       bool    // a tool has edited a file
	estimatedUSD float64 // the part of its cost that comes from a list price, until the harness names the cost

	retrying *task.Failure // what the harness is trying again after
	retried  int           // how many times in a row it has done so

	saveDue   <-chan time.Time // fires when the live figures are to be saved
	switching bool             // it has been interrupted, to be resumed on the cheap model

	said      model.Quota   // the latest that the harness has said of its account
	requests  int           // how many it has made since then
	hold      *quota.Hold   // why that account is no longer to be used
	leaving   bool          // it has been interrupted for that
	afterTool bool          // the model has said nothing since a tool call ended
	limit     *model.Window // the window that has refused it

	settled   bool // the outcome is decided
	stopped   bool // the outcome is that the caller's context ended
	signalled bool // the outcome is that a signal from outside ended the harness
	answer    string
	final     bool          // the answer ends the turn
	pause     time.Duration // before the next attempt
}

// run starts the harness and watches it until no process of it is left. How that went is in
// the attempt: the error is a failure to record it.
func (at *attempt) run(ctx context.Context) error {
	c := at.member
	at.watchdog = watchdog.Watchdog{
		Limits: at.settings.Watchdogs, Window: c.ContextWindow, Endpoint: canPing(c.Endpoint),
		TimeLeft: at.timeLeft(), Changed: at.changed,
	}
	req := at.request()
	req.Policy = at.place(ctx)
	var looking sync.WaitGroup
	if c.agent.ReportsWork(at.Interactive) || c.Then != nil {
		looking.Go(func() { at.worktree = at.fingerprint() })
	}
	err := at.open(req.Session)
	looking.Wait()
	if err != nil {
		return err
	}
	conversation, err := at.Open(c.agent, req)
	defer at.endJob()
	if err != nil {
		at.resumed = false // the session was never tried, so it is not to blame
		at.stopped = ctx.Err() != nil
		at.Failure = &task.Failure{Class: task.Unknown, Message: err.Error()}
		return nil
	}
	at.conversation = conversation
	if c.outlook.Paid { // A harness in its own interface would not tell us.
		at.noteOverage()
	}
	if !c.agent.ReportsWork(at.Interactive) {
		at.presumeWork()
	}
	return at.watch(ctx)
}

// changed reports whether the worktree has changed since the last look.
func (at *attempt) changed() bool {
	before := at.worktree
	at.worktree = at.fingerprint()
	return at.worktree != before
}

// watch follows the harness's events and the watchdogs' time until no process of the harness is left.
func (at *attempt) watch(ctx context.Context) (err error) {
	events := at.conversation.Events()
	cancelled := ctx.Done()
	endpointDown := make(chan struct{}, 1)
	timer := time.NewTimer(at.watchdog.Due())
	defer timer.Stop()
	last := time.Now()
	pass := func() {
		now := time.Now()
		at.watchdog.Pass(now.Sub(last)) // on the monotonic clock, which stops when the machine does
		last = now
	}
	for {
		select {
		case e, ok := <-events:
			pass()
			if !ok {
				at.settle(&task.Failure{Class: task.Unknown, Message: "the harness ended without an answer"})
				return err
			}
			if saveErr := at.see(e); saveErr != nil {
				err = saveErr
				at.end(nil)
			}
		case <-timer.C:
			pass()
		case <-at.saveDue:
			pass()
			at.saveLive()
		case <-endpointDown:
			pass()
			at.kill(at.watchdog.EndpointDown())
		case <-cancelled:
			cancelled = nil
			at.stopped = !at.settled
			at.end(&task.Failure{Class: task.Aborted, Message: context.Cause(ctx).Error()})
		}
		if at.settled {
			timer.Stop()
			continue
		}
		kill, wantsPing := at.watchdog.Check()
		at.kill(kill)
		if wantsPing {
			go ping(at.member.Endpoint, at.settings.Watchdogs.Backend.D(), endpointDown)
		}
		timer.Reset(at.watchdog.Due())
	}
}

// settle decides the outcome, if nothing has yet. So the first cause wins, and what a harness
// says as it dies is not taken for a failure of its own.
func (at *attempt) settle(f *task.Failure) {
	if !at.settled {
		at.settled, at.Failure = true, f
	}
}

// interrupt ends the turn early, and leaves its session fit to resume.
func (at *attempt) interrupt() {
	if at.conversation.Interrupt() != nil {
		at.conversation.Close()
	}
}

// end is the one way in which we end a harness.
func (at *attempt) end(f *task.Failure) {
	at.settle(f)
	at.conversation.Close()
}

func (at *attempt) kill(k *watchdog.Kill) {
	if k == nil || at.settled {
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
