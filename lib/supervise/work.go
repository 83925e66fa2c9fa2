package supervise

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"runtime/debug"

	"fleetkit/lib/ask"
	"fleetkit/lib/audit"
	"fleetkit/lib/confine"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
	"fleetkit/lib/workspace"
)

// work takes the run's next step until none is left. Whatever milestones, loops, audits and
// people have to say reaches the worker the same way: as messages in the inbox.
func (s *supervisor) work(ctx context.Context) error {
	t, err := s.prepare(ctx)
	for t != nil && err == nil && ctx.Err() == nil {
		switch r := t.Run; {
		case r.Discarding():
			t, err = s.prepare(ctx)
		case s.rungIsDue(t):
			t, err = s.beginRung()
		case r.Thread.Answer != nil:
			t, err = s.commitStoredAnswer(t)
		case r.Setups.Applied < r.Setups.Edits && r.Repairs == 0:
			t, err = s.setUpAgain(ctx, t)
		case t.Design && r.Design == "":
			t, err = s.design(ctx, t)
		case reviewIsDue(r) && len(t.Milestones) > 0:
			t, err = s.reviewMilestone(ctx, t)
		case reviewIsDue(r) && t.Loop != nil:
			t, err = s.reviewIteration(ctx, t)
		case s.commandIsNext(r):
			t, err = s.command(ctx, t)
		case r.Turns == 0 || len(r.Unanswered()) > 0 || r.Relaunch.Is(task.Asked, task.Trying):
			t, err = s.turn(ctx, t, "")
		case s.terminal != nil:
			t, err = s.rest(ctx, t)
		default:
			return nil
		}
	}
	return cmp.Or(err, context.Cause(ctx))
}

// asker returns a conversation with a chain, in the run's worktree and on its record.
func (s *supervisor) asker(t *task.Task, chain []model.Member) (*ask.Asker, error) {
	generation, err := routing.Open(s.store.Home, t.Run.Generation)
	return &ask.Asker{
		Home: s.store.Home, Task: t.ID, Chain: chain, Generation: generation,
		Dir: t.Run.Worktree, Repo: t.Run.Repo, Scratch: s.store.Dir(t.ID, "worker"), Policy: confine.For(s.store.Home, t, t.Run.Worktree),
		ReadOnly: t.Kind == task.Scout, Budget: t.Budget, Journal: s.journal,
	}, err
}

// worker returns the worker's conversation, for a prompt that holds the first given messages.
func (s *supervisor) worker(t *task.Task, given int) (*ask.Asker, error) {
	asker, err := s.asker(t, t.Route.Chain)
	asker.Open = s.opener(given)
	if s.terminal != nil {
		asker.Resumes, asker.Interactive = s.terminal.Resumes, true
	}
	asker.Handover = func() string { return s.handover(t, given) }
	asker.Fingerprint = func() string {
		// An error only means no sign of change.
		w, err := workspace.Open(s.store.Store, t)
		if err != nil {
			return ""
		}
		fingerprint, _ := w.Fingerprint()
		return fingerprint
	}
	return asker, err
}

// turn gives the worker all that it has yet to answer, or else what a person has typed into its
// interface, and commits what comes of it.
func (s *supervisor) turn(ctx context.Context, t *task.Task, typed string) (*task.Task, error) {
	var err error
	if typed == "" {
		t, err = s.readyForTurn(t)
	} else {
		// What a person has typed is being worked on already, so the workspace is left alone. It is kept for the auditor.
		_, err = s.update(func(r *task.Run) { r.Typed = append(r.Typed, typed) })
	}
	if err != nil {
		return nil, err
	}
	given := s.promptable(t.Run)
	prompt := nextPrompt(t, s.needs(t), given)
	prompt.Text = cmp.Or(prompt.Text, typed)
	restore := saveMemory()
	reply, err := s.askWorker(ctx, prompt, given)
	restore()
	return s.endTurn(t, turnEnd{purpose: prompt.Purpose, prompted: prompt.Text != "", answer: reply.Text, err: err})
}

// saveMemory trades speed for memory, until restore is called. Many supervisors follow their agents
// for hours, while the steps before and after a turn are short, and are waited for.
func saveMemory() (restore func()) {
	percent := debug.SetGCPercent(40)
	cores := runtime.GOMAXPROCS(1)
	return func() {
		debug.SetGCPercent(percent)
		runtime.GOMAXPROCS(cores)
	}
}

// commitStoredAnswer ends a turn whose supervisor died between the agent's answer and the commit.
func (s *supervisor) commitStoredAnswer(t *task.Task) (*task.Task, error) {
	r := t.Run
	s.journal.Note("the agent had answered already, so its work is committed and it is not asked again")
	prompted := r.Turns == 0 || r.Delivered > r.Answered
	return s.endTurn(t, turnEnd{purpose: r.Thread.Answer.Purpose, prompted: prompted, answer: r.Thread.Answer.Text})
}

// turnEnd is how a turn ended.
type turnEnd struct {
	purpose  task.Purpose
	prompted bool // It is false when an interface was only opened.
	answer   string
	err      error
}

// endTurn commits the work however the turn ended, so that it is on the branch for whoever looks next.
func (s *supervisor) endTurn(t *task.Task, end turnEnd) (*task.Task, error) {
	turnErr := end.err
	saved, err := s.saveAs(t, commitMessage(t, end.purpose, end.answer))
	if err != nil {
		return nil, errors.Join(turnErr, err)
	}
	end.answer = audit.Redact(t, end.answer)
	editedOutside := s.editedOutside(t, saved)
	noteTurn := func(r *task.Run) {
		saved.Note(r)
		r.EditedOutside = editedOutside
		r.Thread.Answer = nil

		// An interrupted headless run stops, unless there is more to tell it.
		switch interrupted := turnErr != nil && r.Interrupt; {
		case interrupted && r.Delivered == len(r.Messages):
			r.Stop = true
		case interrupted:
			turnErr = nil
		case turnErr != nil:
		case !end.prompted && end.answer == "":
			r.Answered = r.Delivered
		default:
			r.Turns++
			r.Answered = r.Delivered
			r.Answer = end.answer
			r.Message = cmp.Or(task.CommitMessage(end.answer), r.Message)
			r.Summary, r.Question = task.ReadAnswer(end.answer)
			s.unanswered = end.answer == "" || r.Interrupt
			turnErr = tellWorker(r, saved)
		}
	}
	t, err = s.apply(noteTurn, lifecycle.EndTurn{})
	if err == nil && t.Run.Loop != nil && t.Run.Loop.Stopped == "" && overBudget(turnErr) {
		return s.endLoop(t, "budget")
	}
	return t, cmp.Or(turnErr, err)
}
