package land

import (
	"context"
	"errors"
	"slices"
	"sync"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/land/batch"
	"fleetkit/lib/land/line"
)

// leader is what a process needs to serve one queue.
type leader struct {
	*Lander
	line    line.Line
	results results

	turn   chan struct{} // One goroutine at a time holds this, and may lead.
	newsMu sync.Mutex
	next   chan struct{}
}

// news returns a channel that is closed when entries may have been served.
func (l *leader) news() <-chan struct{} {
	l.newsMu.Lock()
	defer l.newsMu.Unlock()
	if l.next == nil {
		l.next = make(chan struct{})
	}
	return l.next
}

func (l *leader) announce() {
	l.newsMu.Lock()
	defer l.newsMu.Unlock()
	if l.next != nil {
		close(l.next)
		l.next = nil
	}
}

// progress is what a queue remembers from one batch to the next, and shows of the one under way.
type progress struct {
	Size     int      `json:"size"`
	Checking []string `json:"checking,omitempty"`
	Waits    string   `json:"waits,omitzero"`
}

const progressFile = "progress.json"

// lead serves batches while more says so, unless somebody else has the lead. It reports whether it has
// done anything.
func (l *leader) lead(ctx context.Context, more func() bool) (moved bool, err error) {
	lock, err := l.line.Lead()
	if lock == nil {
		return false, err
	}
	defer lock.Release()
	for more() {
		served, err := l.serve(ctx)
		if err != nil || !served {
			return moved, err
		}
		moved = true
	}
	return moved, nil
}

// serve tries the next batch, and then by themselves those of its changes that it has left in doubt.
func (l *leader) serve(ctx context.Context) (served bool, err error) {
	state := progress{Size: batch.FirstSize}
	_, _ = l.line.Load(progressFile, &state) // Any size will do.
	l.results.age()
	first, err := l.try(ctx, state.Size, "")

	// On a red tip, the change that mends it may be further back in the queue.
	if err == nil && len(first.Stranded) > 0 && first.more && first.NextSize > state.Size {
		first, err = l.try(ctx, first.NextSize, "")
	}
	if err != nil || first.stack == nil {
		return first.served, err
	}

	mended := false
	for _, i := range first.Alone {
		alone, err := l.try(ctx, 1, first.stack.steps[i].ID)
		if err != nil {
			return true, err
		}
		if err := l.answerStranded(alone); err != nil {
			return true, err
		}
		mended = mended || alone.Land > 0
	}
	if !mended {
		if err := l.answerStranded(first); err != nil {
			return true, err
		}
	}
	if !l.line.Has("", "") {
		return true, disk.Remove(l.line.Path(progressFile))
	}
	return true, l.line.Save(progressFile, progress{Size: first.NextSize})
}

// attempt is one batch, and what became of it.
type attempt struct {
	batch.Decision
	stack  *stack // nil if the batch came to no decision
	lab    *lab
	more   bool // Entries were left for a later batch.
	served bool // Some entry has landed, has been answered, or has been found to wait for another.
}

// maxRaces is how often in a row a person's commit may overtake a batch before the branch is held for it.
const maxRaces = 3

// try lands what it can of the first entries, or of the one that is named. It starts over whenever the
// branch moves, or one of them is withdrawn, while the checks run.
func (l *leader) try(ctx context.Context, size int, only string) (attempt, error) {
	for races := 0; ; {
		waiting, served, err := l.gather(only)
		if err != nil || len(waiting.members) == 0 {
			return attempt{served: served}, err
		}
		a, err := l.tryLocked(ctx, waiting, size, races >= maxRaces)
		a.served = a.served || served
		switch {
		case ctx.Err() != nil:
			return a, context.Cause(ctx)
		case errors.Is(err, git.ErrMoved):
			races++
		case errors.Is(err, errChanged):
		case a.stack != nil && len(a.stack.steps) > 1 && (fault.Is(err, fault.PushRejected) || fault.Is(err, fault.InTheWay)):
			size = 1 // The obstacle may be to just one of them.
		case err != nil:
			// Whatever has kept this batch from a decision would meet it again.
			return attempt{served: true}, l.refuseAll(a, waiting, err)
		default:
			return a, nil
		}
	}
}

func (l *leader) tryLocked(ctx context.Context, waiting queued, size int, holdBranch bool) (a attempt, err error) {
	head := waiting.members[0]
	if l.AwaitSlot != nil {
		release, err := l.AwaitSlot(ctx, head.task)
		if err != nil {
			return a, err
		}
		defer release()
	}
	b, err := openBranch(ctx, l.Queue, l.line, head.Entry)
	if err != nil {
		return a, err
	}
	defer b.close()
	b.waiting = func(why string) { l.show(size, nil, why) }
	if finished, err := b.recover(ctx); err != nil {
		return a, err
	} else if finished {
		return a, errChanged
	}
	if holdBranch && b.hold() {
		l.Notice("%s has moved during %d runs of the checks, so it takes no commit until the next has ended", b.name, maxRaces)
	}
	tip, err := b.tip(ctx)
	if err != nil {
		return a, err
	}

	a.stack = newStack(b.repo, tip, l.line.Path("stack"))
	err = l.fill(&a, waiting, size)
	if err == nil {
		err = a.stack.keep()
	}
	a.stack.discard()
	if err != nil || len(a.stack.steps) == 0 {
		a.stack = nil
		return a, err
	}
	a.served = true

	a.lab = newLab(ctx, l, a.stack)
	a.lab.starting = func() { l.show(size, a.stack.ids(), "") }
	changes, err := a.lab.changes()
	if err != nil {
		return a, err
	}
	a.Decision, err = batch.Decide(a.lab, changes, size)
	if err != nil {
		return a, err
	}
	return a, l.carryOut(ctx, b, a)
}

// show notes what the leader is doing, for control queue landings.
func (l *leader) show(size int, checking []string, waits string) {
	if waits != "" {
		l.Notice("%s", waits)
	}
	_ = l.line.Save(progressFile, progress{size, checking, waits}) // Nothing depends on it.
}

// fill stacks members until the batch has its size. One that conflicts with the tip is answered. One that
// conflicts only with those under it waits, since they may yet fail.
func (l *leader) fill(a *attempt, waiting queued, size int) error {
	s := a.stack
	for _, m := range waiting.members {
		if len(s.steps) == size {
			a.more = true
			break
		}
		if slices.Contains(s.ids(), m.ID) {
			continue // A command and a stored plan have both asked for it.
		}
		behind, err := waiting.obstacle(m, s)
		if err != nil {
			return err
		}
		if behind != m.Behind {
			a.served = true
			if err := l.line.Edit(m.Entry, func(e *line.Entry) { e.Behind = behind }); err != nil {
				return err
			}
		}
		if behind != "" {
			continue
		}

		m, notes, err := l.findNeeds(m, s)
		if err == nil {
			err = s.add(m)
		}
		if err == nil {
			added := s.steps[len(s.steps)-1]
			added.notes = append(added.notes, notes...)
		}
		_, isConflict := errors.AsType[*git.Conflict](err)
		if err == nil || (isConflict && len(s.steps) > 0) {
			continue
		}
		a.served = true
		if err := l.answer(m.Entry, answerFor(m, s.tip, err)); err != nil {
			return err
		}
	}
	return nil
}

func (l *leader) carryOut(ctx context.Context, b *branch, a attempt) error {
	steps := a.stack.steps
	if len(a.Guilty) > 0 {
		return l.answer(steps[0].Entry, a.lab.verdict(a.Guilty))
	}
	if a.Land == 0 {
		return nil
	}
	a.lab.noteLeftOut(a.LeftOut)
	err := b.move(ctx, a.stack.tip, steps[:a.Land])
	obstacle, ok := errors.AsType[*git.InTheWay](err)
	if !ok {
		return err
	}

	// The rest of the batch need not suffer for a file that only one of them changes.
	for _, step := range steps[:a.Land] {
		files, listErr := a.stack.touches(step.before, step.commit, obstacle.Files)
		if listErr != nil {
			return listErr
		}
		if len(files) > 0 {
			refusal := errInTheWay(b.name, &git.InTheWay{Checkout: obstacle.Checkout, Files: files})
			return errors.Join(errChanged, l.refuse(step.Entry, refusal))
		}
	}
	return errInTheWay(b.name, err)
}
