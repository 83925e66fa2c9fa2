package supervise

import (
	"cmp"
	"context"
	"slices"

	"fleetkit/lib/harness"
	"fleetkit/lib/task"
)

// rest is an interactive run's time between turns. It returns a nil task when the run is over.
func (s *supervisor) rest(ctx context.Context, t *task.Task) (*task.Task, error) {
	switch r := t.Run; {
	case r.Finish != nil && r.Question == "" && !s.unanswered: // the stored pipeline takes over
		return nil, nil
	case !s.desk.Started(): // its window is new
		return s.turn(ctx, t, "")
	}
	select {
	case <-s.desk.Exited():
		return nil, s.keepEdits(t)
	default:
	}
	idle := false
	t, err := s.update(func(r *task.Run) {
		if idle, r.Interrupt = !hasWork(r), false; idle && r.Question != "" {
			r.Enter(task.Blocked, "")
		} else if idle {
			r.Enter(task.Idle, "")
		}
	})
	if err != nil {
		return nil, err
	}
	if err := s.advanceQueue(); err != nil { // its slot is free
		s.journal.Note("%v", err)
	}
	for idle {
		select {
		case <-s.rung:
		case <-s.desk.PersonActed():
		case <-s.desk.Exited():
			return nil, s.keepEdits(t)
		case <-ctx.Done():
			return nil, cmp.Or(s.keepEdits(t), context.Cause(ctx))
		}
		if t, err = s.store.Load(s.id); err != nil {
			return nil, err
		}
		if hasWork(t.Run) {
			break
		}
		if typed, begun := s.desk.ClaimTurn(); begun {
			return s.turn(ctx, t, typed)
		}
	}
	return t, nil
}

func hasWork(r *task.Run) bool { return len(r.Unanswered()) > 0 || r.Relaunch.Is(task.Asked) }

// keepEdits commits what a person has changed since the last turn.
func (s *supervisor) keepEdits(t *task.Task) error {
	s.desk.Close()
	commit, _, err := s.commit(t, task.Work)
	if err == nil {
		_, err = s.update(func(r *task.Run) { r.Commit = commit })
	}
	return err
}

// commandIsNext reports whether an idle harness is to be given a raw message. That starts no
// turn of ours: if the harness begins one, it is as if a person had typed it.
func (s *supervisor) commandIsNext(r *task.Run) bool {
	next := r.Unanswered()
	return s.desk != nil && s.desk.Started() && len(next) > 0 && next[0].Raw && !r.Relaunch.Is(task.Asked)
}

func (s *supervisor) command(ctx context.Context, t *task.Task) (*task.Task, error) {
	if r := t.Run; r.Delivered == r.Answered && s.desk.Command(r.Unanswered()[0].Text, ctx.Done()) != nil {
		s.desk.Close() // it has gone, and the next is given the command
		return t, nil
	}
	return s.update(func(r *task.Run) { r.Answered, r.Delivered = r.Answered+1, max(r.Delivered, r.Answered+1) })
}

// promptable returns how many of a run's messages can be part of a prompt: those before the next raw one.
func (s *supervisor) promptable(r *task.Run) int {
	if i := slices.IndexFunc(r.Messages[r.Delivered:], func(m task.Message) bool { return m.Raw }); i >= 0 && s.desk != nil {
		return r.Delivered + i
	}
	return len(r.Messages)
}

// teller puts the status of an interactive turn on the record. The prompt holds the first n messages.
func (s *supervisor) teller(n int) func(harness.Status) {
	return func(status harness.Status) {
		_, err := s.update(func(r *task.Run) {
			if status.Blocked {
				r.Enter(task.Blocked, status.Why)
			} else {
				r.Enter(task.Working, status.Why)
			}
			if status.Prompted {
				r.Delivered = max(r.Delivered, n)
			}
		})
		if err == nil && status.Blocked { // its slot is free
			err = s.advanceQueue()
		}
		if err != nil {
			s.journal.Note("%v", err)
		}
		s.store.Ring(s.id) // for the messages that wait behind the prompt
	}
}
