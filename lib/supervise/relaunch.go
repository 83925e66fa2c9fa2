package supervise

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

var (
	errRelaunched = errors.New("relaunched on request")
	errPassedOver = errors.New("the chain moved on from it")
)

// askWorker takes one turn, with as many changes of route as are asked for meanwhile. The prompt
// stays the same, so a conversation that has taken it up is only told to go on.
func (s *supervisor) askWorker(ctx context.Context, prompt ask.Prompt, given int) (ask.Reply, error) {
	for {
		turn, cut := context.WithCancelCause(ctx)

		// This is stored before the record is read, so that no relaunch falls in between.
		s.cut.Store(&cut)
		t, err := s.acceptRelaunch()
		if err != nil {
			return ask.Reply{}, err
		}
		asker, err := s.worker(t, given)
		if err != nil {
			return ask.Reply{}, err
		}
		var tried *trial
		if t.Run.Relaunch.Is(task.Trying) {
			tried = s.try(asker, cut)
		}
		reply, err := asker.Turn(turn, prompt)
		s.endDelivery()
		undone := tried != nil && tried.end(turn, err)
		cut(nil)
		rerouted := undone || errors.Is(err, errRelaunched)
		if ctx.Err() != nil || !rerouted {
			return reply, err
		}
	}
}

// acceptRelaunch ends the old agent, if it is to be replaced, and returns the record.
func (s *supervisor) acceptRelaunch() (*task.Task, error) {
	t, err := s.store.Load(s.id)
	if err != nil || !t.Run.Relaunch.Is(task.Asked) {
		return t, err
	}
	if s.terminal != nil {
		s.terminal.Close()
	}
	s.journal.Note("relaunching on %s", t.Route.Chain[0])
	return s.apply(nil, lifecycle.Replace{})
}

// trial watches a replacement until it is known whether it has started. It has when its model
// answers or it waits for a person, or else when it has lasted a while.
type trial struct {
	ask.Journal
	s       *supervisor
	judged  sync.Once
	timer   *time.Timer
	failure string
}

func (s *supervisor) try(asker *ask.Asker, cut context.CancelCauseFunc) *trial {
	t := &trial{Journal: asker.Journal, s: s}
	t.timer = time.AfterFunc(time.Hour, t.pass)
	open, first := asker.Open, ""
	asker.Journal = t
	asker.Open = func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
		this := h.Name + ":" + req.Model
		first = cmp.Or(first, this)
		if this != first && t.fail(cmp.Or(t.failure, errPassedOver.Error())) {
			cut(errRelaunched)
			return nil, errPassedOver
		}
		t.timer.Stop() // Opening lasts for as long as a job is pending.
		conversation, err := open(h, req)
		t.timer.Reset(time.Minute)
		if !h.ReportsWork(asker.Interactive) { // It will say nothing that we can read.
			t.timer.Reset(5 * time.Second)
		}
		return conversation, err
	}
	return t
}

func (t *trial) Log(attempt int, e model.Event) {
	t.Journal.Log(attempt, e)
	switch {
	case e.Kind == model.Failed && e.Failure != nil:
		t.failure = e.Failure.Message
		t.timer.Stop()
	case e.Kind == model.ToolStart, e.Kind == model.TurnEnd, e.Kind == model.Blocked, e.Usage != nil && e.Usage.Output > 0:
		t.pass()
	}
}

// end judges by how the turn ended, if nothing else has, and reports whether the old route is back.
func (t *trial) end(turn context.Context, err error) (undone bool) {
	t.timer.Stop()
	return err != nil && turn.Err() == nil && t.fail(err.Error())
}

func (t *trial) pass() {
	t.judge(func(run *task.Task) { run.Run.Relaunch.State = task.Done })
}

func (t *trial) fail(why string) bool {
	return t.judge(func(run *task.Task) {
		r := run.Run.Relaunch
		t.s.journal.Note("the replacement did not start, so %s is started again: %s", r.Previous.Chain[0], why)
		run.Reroute(r.Previous)
		r.State, r.Error = task.Undone, why
	})
}

// judge records the first outcome, unless another relaunch has overtaken this one, and reports whether it did.
func (t *trial) judge(outcome func(*task.Task)) (recorded bool) {
	t.judged.Do(func() {
		_, err := t.s.store.Update(t.s.id, func(run *task.Task) error {
			recorded = run.Run.Relaunch.Is(task.Trying)
			if recorded {
				outcome(run)
				run.Run.Relaunch.Previous = nil
			}
			return nil
		})
		if err != nil {
			recorded = false
			t.s.journal.Note("%v", err)
		}
	})
	return recorded
}
