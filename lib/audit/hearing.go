package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fleetkit/lib/ask"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// errSaidNo ends a turn whose auditor has said no and then failed, so that nobody is asked in its place.
var errSaidNo = errors.New("the auditor has said no")

// hear asks an auditor, and listens to all that it says. A turn by itself yields only the last message of
// the attempt that succeeds, and would lose a no that is followed by another message or by a failure.
func (e *examination) hear(ctx context.Context, asker *ask.Asker, text string, known evidence) (ask.Reply, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var no ask.Reply
	listener := &listeningJournal{Journal: asker.Journal}
	listener.failed = func(attempt task.Attempt, said string) error {
		r, objection, flaw := known.verify(said)

		// Only an object decides here, since the words of a harness's own error may read like a no.
		if flaw == nil && r.refuses() && ctx.Err() == nil {
			no = ask.Reply{Text: said, By: attempt.Member, ServedModel: attempt.ServedModel}
			stop(errSaidNo)
			return nil
		}
		if flaw == nil && r.verdict != task.Approved {
			objection = r.reason
		}
		if objection == "" && len(findRulings(said)) == 0 {
			return nil
		}
		return e.keepVoidAnswer(attempt.Member, said, objection, fmt.Errorf("it then failed: %s", attempt.Failure.Message))
	}
	asker.Journal = listener
	defer func() { asker.Journal = listener.Journal }()

	reply, err := e.turn(ctx, asker, text)
	if no.Text != "" {
		return no, nil
	}
	said := listener.said.String()
	if err == nil && slices.ContainsFunc(findRulings(said), ruling.refuses) {
		if r, _, flaw := known.verify(said); flaw == nil && r.refuses() {
			reply.Text = said
		}
	}
	return reply, err
}

// listeningJournal is a journal that keeps what the model says in the latest attempt, and hands
// that to failed if the attempt ends in a failure.
type listeningJournal struct {
	ask.Journal
	failed  func(attempt task.Attempt, said string) error
	said    proc.Tail
	speaker int // It is the number of the attempt that has said it, or 0.
}

func (j *listeningJournal) Log(attempt int, e model.Event) {
	j.Journal.Log(attempt, e)
	if e.Kind != model.Text {
		return
	}
	if attempt != j.speaker {
		j.speaker = attempt
		j.said = proc.Tail{Max: maxRuling}
	}
	fmt.Fprintln(&j.said, e.Text)
}

func (j *listeningJournal) Update(change func(*task.History)) error {
	var attempt task.Attempt
	err := j.Journal.Update(func(h *task.History) {
		change(h)
		if j.speaker > 0 && j.speaker <= len(h.Attempts) {
			attempt = h.Attempts[j.speaker-1]
		}
	})
	if attempt.Failure == nil || attempt.Ended.IsZero() {
		return err
	}
	said := j.said.String()
	j.speaker = 0
	j.said = proc.Tail{}
	return errors.Join(err, j.failed(attempt, said))
}
