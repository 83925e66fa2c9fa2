package supervise

import (
	"cmp"
	"context"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// rest is an interactive run's time between turns. It returns a nil task when the run is over.
func (s *supervisor) rest(ctx context.Context, t *task.Task) (*task.Task, error) {
	if s.planTakesOver(t.Run) {
		return nil, nil
	}

	// A new window has no harness in it yet.
	if !s.terminal.Started() {
		return s.turn(ctx, t, "")
	}
	select {
	case <-s.terminal.Exited():
		return nil, s.agentExited(t)
	default:
	}
	t, err := s.apply(nil, lifecycle.Rest{})
	for err == nil && !t.Run.HasMoreToDo() {
		// With nothing to do, the run is working only because it has been given a plan.
		if s.planTakesOver(t.Run) || t.Run.State == task.Working {
			return nil, s.keepEdits(t)
		}
		select {
		case <-s.rung:
		case <-s.terminal.PersonActed():
		case <-s.terminal.Exited():
			return nil, s.agentExited(t)
		case <-ctx.Done():
			return nil, cmp.Or(s.keepEdits(t), context.Cause(ctx))
		}
		t, err = s.store.Load(s.id)
		if err != nil || t.Run.HasMoreToDo() {
			break
		}
		if typed, begun := s.terminal.ClaimTurn(); begun {
			return s.turn(ctx, t, typed)
		}
	}
	return t, err
}

// planTakesOver reports whether the work is to be audited now, and not wait for more from a person.
func (s *supervisor) planTakesOver(r *task.Run) bool {
	return r.Finish != nil && r.Question == "" && !s.unanswered
}

// agentExited ends a run whose agent has gone between turns. A person who quits it is done with
// the work, but a signal from outside says nothing about that.
func (s *supervisor) agentExited(t *task.Task) error {
	signalled := s.terminal.Signalled()
	if err := s.keepEdits(t); err != nil || !signalled {
		return err
	}
	return fault.Fail(fault.Lost, "a signal from outside ended its agent between turns")
}

// keepEdits commits what a person has changed since the last turn.
func (s *supervisor) keepEdits(t *task.Task) error {
	s.terminal.Close()
	saved, err := s.save(t)
	if err == nil {
		_, err = s.update(saved.Note)
	}
	return err
}

// commandIsNext reports whether an idle harness is to be given a raw message. That starts no
// turn of ours: if the harness begins one, it is as if a person had typed it.
func (s *supervisor) commandIsNext(r *task.Run) bool {
	next := r.Unanswered()
	return s.terminal != nil && s.terminal.Started() && len(next) > 0 && next[0].Raw && !r.Relaunch.Is(task.Asked)
}

func (s *supervisor) command(ctx context.Context, t *task.Task) (*task.Task, error) {
	if r := t.Run; r.Delivered == r.Answered && s.terminal.Command(r.Unanswered()[0].Text, ctx.Done()) != nil {
		s.terminal.Close() // It has gone, so the next one is given the command.
		return t, nil
	}
	return s.update(func(r *task.Run) {
		r.Answered++
		r.Delivered = max(r.Delivered, r.Answered)
	})
}

// promptable returns how many of a run's messages can be part of a prompt: those before the next raw one.
func (s *supervisor) promptable(r *task.Run) int {
	if i := slices.IndexFunc(r.Messages[r.Delivered:], func(m task.Message) bool { return m.Raw }); i >= 0 && s.terminal != nil {
		return r.Delivered + i
	}
	return len(r.Messages)
}

// statusRecorder puts the status of an interactive turn on the record. The prompt holds the first n
// messages. The event also rings the bell, for the messages that wait behind the prompt.
func (s *supervisor) statusRecorder(n int) func(harness.Status) {
	return func(status harness.Status) {
		var e lifecycle.Event = lifecycle.Work{Why: status.Why}
		if status.Blocked {
			e = lifecycle.Block{Why: status.Why}
		}
		noteDelivery := func(r *task.Run) {
			if status.Prompted {
				r.Delivered = max(r.Delivered, n)
			}
		}
		if _, err := s.apply(noteDelivery, e); err != nil {
			s.journal.Note("%v", err)
		}
	}
}
