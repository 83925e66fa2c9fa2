package land

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/land/line"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Lander is one process's part in the landing queues. It is safe for concurrent use, and the landings
// that are asked of it at the same time share their batches.
type Lander struct {
	Queue  queue.Queue
	Notice func(format string, args ...any)

	// Stored says that this is the supervisor of a stored plan, which leaves where a command would wait.
	Stored bool
	// AwaitSlot, if set, is called before each batch, with one of its tasks.
	AwaitSlot func(context.Context, *task.Task) (release func(), err error)
	// Gathering, if set, returns once no more work is about to join.
	Gathering func()
	// Joined, if set, hears that a task has its place in the queue.
	Joined func(id string)

	mu      sync.Mutex
	owner   string
	alive   *disk.Lock
	leaders map[line.Line]*leader
}

// ErrInLine means that a stored plan has its place in the queue, and needs no process meanwhile.
var ErrInLine = errors.New("it waits in the landing queue")

// Land puts a run's approved commit into its branch and returns the record. If the work
// went back to the worker instead, the run in it is no longer finished, and keeps its place until Leave.
func (l *Lander) Land(ctx context.Context, id string, o Options) (*task.Task, error) {
	q := l.Queue
	t, err := q.Refresh(id)
	if err != nil {
		return nil, err
	}
	if due, err := Due(t); err != nil {
		return t, err
	} else if !due {
		return t, dropEnv(q.Store, t)
	}
	e, err := entryFor(t, o, q.Load)
	if err != nil {
		return t, err
	}
	return l.land(ctx, t, e, o, func(m task.Message) (*task.Task, error) { return SendBack(q, id, m) })
}

// LandFrom is Land for a run on a lane. t is the lane's record, with the repository here as its own.
// The caller is to tell the lane of a landing.
func (l *Lander) LandFrom(ctx context.Context, lane Lane, t *task.Task, o Options) (*task.Task, error) {
	if due, err := Due(t); err != nil || !due {
		return t, err
	}
	e, err := entryFor(t, o, lane.Load)
	if err != nil {
		return t, err
	}
	e.OnLane = t
	return l.land(ctx, t, e, o, lane.SendBack)
}

func (l *Lander) land(ctx context.Context, t *task.Task, e *line.Entry, o Options, sendBack func(task.Message) (*task.Task, error)) (*task.Task, error) {
	if l.Stored {
		e.Finish = t.Run.Finish.Steps()
	}
	in := l.lineOf(e)
	for _, id := range e.Needs {
		if !in.Has(id, "") && !inBranch(l.Queue.Store, in, id) {
			return t, errNeedUnlanded(id)
		}
	}
	after, answer, err := l.ask(ctx, e)
	if err != nil {
		return t, err
	} else if answer == nil {
		return after, nil
	}

	if markersLeft := len(answer.Conflicts) > 0 && !answer.LostRace; markersLeft && e.OnLane == nil {
		if t, err = l.Queue.Update(t.ID, countLastRework); err != nil {
			return nil, err
		}
	}
	mendable := answer.Error.Code == fault.Conflict || answer.Error.Code == fault.MergeCheckFailed
	if !mendable || !mayRework(t, o, answer.LostRace) {
		return t, errors.Join(&task.LandRefusal{Err: answer.Error, Tip: answer.Tip, Checks: answer.Checks}, in.Drop(e))
	}
	err = in.Edit(e, func(e *line.Entry) {
		e.Answer = nil
		e.Away = true
	})
	if err != nil {
		return t, err
	}
	return sendBack(rework(t, e.Branch, answer))
}

func (l *Lander) lineOf(e *line.Entry) line.Line { return line.Of(l.Queue.Store, e.Repo, e.Branch) }

// ask puts an entry in its queue. It returns the record once the entry has been served, or else the
// answer, which it leaves in the queue.
func (l *Lander) ask(ctx context.Context, e *line.Entry) (*task.Task, *line.Answer, error) {
	in := l.lineOf(e)
	for {
		wasThere, err := l.join(in, e)
		if err != nil {
			return nil, nil, err
		}
		var answer *line.Answer
		if l.Stored {
			answer, err = l.serveOrLeave(ctx, in, e, wasThere)
		} else {
			answer, err = l.await(ctx, in, e)
		}
		if err != nil || answer != nil {
			return nil, answer, err
		}

		t, err := recordOf(l.Queue.Store, in, e)
		if err != nil {
			return nil, nil, err
		}
		if served(e, t) {
			l.sayNotes(e, t)
			return t, nil, nil
		}

		// The entry has gone because the run has changed, or was deleted by hand.
		if l.Stored {
			return nil, nil, ErrInLine
		}
	}
}

func (l *Lander) sayNotes(e *line.Entry, t *task.Task) {
	notes := t.Landed.Notes
	if e.Revert {
		notes = t.Landed.Reverted.Notes
	}
	for _, note := range notes {
		l.Notice("%s: %s", t.ID, note)
	}
}

// join stores an entry, and reports whether it was there already. Work that comes back from its
// worker keeps its place and its claims.
func (l *Lander) join(in line.Line, e *line.Entry) (wasThere bool, err error) {
	e.Owner, err = l.identify()
	if err != nil {
		return false, err
	}
	e.Joined = time.Now()
	if old := in.Find(e.ID, e.Owner); old != nil {
		if !old.Away && old.Work == e.Work && old.Finish == e.Finish {
			return true, nil
		}
		e.Joined = old.Joined
		e.Claims = old.Claims
	}
	if err := in.Put(e); err != nil {
		return false, err
	}
	l.leaderOf(in)
	if l.Joined != nil {
		l.Joined(e.ID)
	}
	return false, nil
}

func (l *Lander) identify() (string, error) {
	if l.Stored {
		return line.Plan, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owner != "" {
		return l.owner, nil
	}
	owner := rand.Text()
	lock, err := disk.Acquire(context.Background(), line.OwnerLock(l.Queue.Store, owner))
	if err != nil {
		return "", err
	}
	l.owner, l.alive = owner, lock
	return owner, nil
}

func (l *Lander) leaderOf(in line.Line) *leader {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.leaders == nil {
		l.leaders = map[line.Line]*leader{}
	}
	if l.leaders[in] == nil {
		l.leaders[in] = &leader{Lander: l, line: in, turn: make(chan struct{}, 1), results: results{}}
	}
	return l.leaders[in]
}

// Leave gives up a command's place for a task, so that nothing waits for it any longer.
func (l *Lander) Leave(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for in := range l.leaders {
		if e := in.Find(id, l.owner); e != nil {
			_ = in.Drop(e) // It stops counting when this process ends.
		}
	}
}

// Close ends a command's part. The stored plans that it has kept waiting then go on.
func (l *Lander) Close() {
	if l.alive == nil {
		return
	}
	_ = disk.Remove(line.OwnerLock(l.Queue.Store, l.owner)) // A file that nobody holds means nothing.
	l.alive.Release()
	for in := range l.leaders {
		if in.Has("", line.Plan) {
			_, _ = l.Queue.Advance() // They have an alarm set, should this fail.
		}
	}
}

// serveOrLeave leads the queue until a stored plan's own entry is dealt with. A plan that has just joined
// leaves the lead to a later one while others wait for a slot, so that the batch can grow.
func (l *Lander) serveOrLeave(ctx context.Context, in line.Line, e *line.Entry, wasThere bool) (*line.Answer, error) {
	if !wasThere && l.Queue.PlansWait() {
		return nil, ErrInLine
	}
	pending := func() bool {
		now := in.Find(e.ID, e.Owner)
		return now != nil && now.Answer == nil
	}
	if _, err := l.leaderOf(in).lead(ctx, pending); err != nil {
		return nil, errors.Join(err, in.Drop(e))
	}
	switch now := in.Find(e.ID, e.Owner); {
	case now == nil:
		return nil, nil
	case now.Answer == nil:
		return nil, ErrInLine
	default:
		return now.Answer, nil
	}
}

// poll is how often a command looks at a queue that it cannot move itself.
const poll = 50 * time.Millisecond

// await returns a command's answer, or nil once its entry has gone. Of all the landings that a command
// waits for in one queue, one at a time leads it or watches it, and the others sleep until that has news.
func (l *Lander) await(ctx context.Context, in line.Line, e *line.Entry) (*line.Answer, error) {
	lead := l.leaderOf(in)
	behind := ""
	for {
		news := lead.news()
		now := in.Find(e.ID, e.Owner)
		if now == nil {
			return nil, nil
		} else if now.Answer != nil {
			return now.Answer, nil
		}
		if now.Behind != behind && now.Behind != "" && !slices.Contains(e.Needs, now.Behind) {
			l.Notice("%s: waits for %s, which is settling a conflict in files that both change", e.ID, now.Behind)
		}
		behind = now.Behind

		select {
		case <-news:
		case lead.turn <- struct{}{}:
			err := l.step(ctx, lead, news)
			lead.announce()
			<-lead.turn
			if err != nil {
				return nil, errors.Join(err, in.Drop(e))
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// step serves one batch, or else waits until the queue has changed or may have.
func (l *Lander) step(ctx context.Context, lead *leader, news <-chan struct{}) error {
	select {
	case <-news: // The caller's entry may have been served already.
		return nil
	default:
	}
	if l.Gathering != nil {
		l.Gathering()
	}
	stamp := func() string {
		info, err := os.Stat(lead.line.Path("entries"))
		if err != nil {
			return ""
		}
		return fmt.Sprint(info.ModTime(), lead.line.Led())
	}
	before := stamp()
	batches := 0
	moved, err := lead.lead(ctx, func() bool {
		batches++
		return batches == 1
	})
	if moved || err != nil {
		return err
	}

	// The end of a run that others wait for does not show in the queue's files.
	for range time.Second / poll {
		if err := sleep(ctx, poll); err != nil || stamp() != before {
			return err
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
