package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/land/line"
	"fleetkit/lib/runs/queue"
)

// branch is the branch of a queue, while this process has the repository's lock on landings.
type branch struct {
	queue queue.Queue
	line  line.Line
	repo  git.Repo
	name  string
	lock  *disk.Lock

	upstream git.Upstream     // It is set if the batch is to be pushed.
	waiting  func(why string) // This hears of a wait that has grown long.
}

func openBranch(ctx context.Context, q queue.Queue, in line.Line, e *line.Entry) (*branch, error) {
	b := &branch{queue: q, line: in, repo: git.At(e.Repo), name: e.Branch, waiting: func(string) {}}
	var err error
	if e.Terms.Push {
		b.upstream, err = upstreamOf(b.repo, b.name)
		if err != nil {
			return nil, err
		}
	}
	b.lock, err = b.repo.Lock(ctx, "land")
	if err != nil {
		return nil, err
	}
	b.repo = b.repo.Holding(b.lock)
	return b, nil
}

func (b *branch) close() {
	_ = b.repo.ReleaseBranch(b.name) // The next batch tries again, and reports it.
	b.lock.Release()
}

func (b *branch) pushes() bool { return b.upstream.Remote != "" }

// hold keeps the branch from moving until it is closed, and reports whether it could.
func (b *branch) hold() bool { return !b.pushes() && b.repo.HoldBranch(b.name) == nil }

// tip returns what a batch is to be built on.
func (b *branch) tip(ctx context.Context) (string, error) {
	if b.pushes() {
		return b.fetch(ctx)
	}
	return b.localTip()
}

func (b *branch) localTip() (string, error) {
	tip, err := b.repo.Tip(b.name)
	if err == nil && tip == "" {
		err = fault.Refuse(fault.NoBranch, "%s has no branch %q; create it, or name another with --into", b.repo.Dir, b.name)
	}
	return tip, err
}

// move lands some steps, whose checks have passed, on the tip that they were built on.
func (b *branch) move(ctx context.Context, tip string, steps []*step) error {
	in := intent{Repo: b.repo.Dir, Branch: b.name, To: steps[len(steps)-1].commit}
	if b.pushes() {
		in.Pushed = b.upstream.String()
	}
	for _, s := range steps {
		in.Landings = append(in.Landings, landing{s.Entry, s.landed(in.Pushed)})
	}
	err := b.whenUnlocked(ctx, func() error {
		if err := b.stillWanted(ctx, steps); err != nil {
			return err
		}
		if err := b.line.Save(intentFile, in); err != nil {
			return err
		}
		switch {
		case in.To == tip:
			return nil
		case b.pushes():
			return b.push(ctx, tip, in.To)
		}
		return b.advance(tip, in.To)
	})
	if err == nil {
		return b.conclude(ctx, in)
	}

	// A push whose answer was lost may have gone through, and that is for the next batch to find out.
	if b.pushes() && !errors.Is(err, git.ErrMoved) && !fault.Is(err, fault.PushRejected) {
		return err
	}
	if finished, recoverErr := b.recover(ctx); finished {
		return recoverErr
	}
	return err
}

// stillWanted is the last look at the entries before the branch moves.
func (b *branch) stillWanted(ctx context.Context, steps []*step) error {
	for _, s := range steps {
		t, err := recordOf(b.queue.Store, b.line, s.Entry)
		if err != nil || stillValid(s.Entry, t) != nil || b.line.Find(s.ID, s.Owner) == nil || !b.line.Wanted(s.Entry) {
			return errChanged
		}
	}
	return context.Cause(ctx)
}

func (b *branch) advance(from, to string) error {
	if err := b.repo.ReleaseBranch(b.name); err != nil {
		return err
	}
	err := b.repo.Advance(b.name, from, to)
	_, locked := errors.AsType[*git.Locked](err)
	_, obstructed := errors.AsType[*git.InTheWay](err)
	if err == nil || locked || obstructed || errors.Is(err, git.ErrMoved) {
		return err
	}
	return errInTheWay(b.name, err)
}

func errInTheWay(branch string, cause error) error {
	return fault.Fail(fault.InTheWay, "cannot move %s, so nothing was changed: %v; clear what is in the way and land again", branch, cause)
}

// patience is how long a lock is waited for in silence.
const patience = 2 * time.Second

// whenUnlocked repeats an act for as long as somebody else's git has a lock that it needs.
func (b *branch) whenUnlocked(ctx context.Context, act func() error) error {
	began := time.Now()
	told := false
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := act()
		locked, ok := errors.AsType[*git.Locked](err)
		if !ok {
			return err
		}
		if !told && time.Since(began) > patience {
			b.waiting(fmt.Sprintf("the landing in %s waits, since %v; if no git is running there, delete that file", b.name, locked))
			told = true
		}
		if err := awaitRemoval(ctx, locked.Path, pause); err != nil {
			return err
		}
	}
}

// awaitRemoval watches a lock closely, since an editor that polls leaves only short gaps. It gives up after a while.
func awaitRemoval(ctx context.Context, path string, limit time.Duration) error {
	for began := time.Now(); time.Since(began) < limit; {
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
		if _, err := os.Lstat(path); err != nil {
			break
		}
	}
	return nil
}
