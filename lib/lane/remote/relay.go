package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/lane"
	"fleetkit/lib/task"
)

// Parcel is one task on its way through a Command.
type Parcel struct {
	*Pointer
	Piped *task.Task // as it came to this side
	Send  *task.Task // what the lane is to read
	// Answered, if set, sees the lane's answer first.
	Answered func(*task.Task) error
}

// Relay streams tasks through a Command, all over one connection.
type Relay struct {
	Command
	// Until is how long a broken connection is made anew. Only a command that is harmless to
	// repeat may set it.
	Until  time.Time
	Notice func(format string, args ...any)

	mu      sync.Mutex
	changed sync.Cond
	open    []*Parcel // those that the lane has not dealt with
	closed  bool
}

func (r *Relay) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed.L = &r.mu
	change()
	r.changed.Broadcast()
}

// Add queues a task. It never waits for the lane.
func (r *Relay) Add(p *Parcel) { r.update(func() { r.open = append(r.open, p) }) }

// Close says that no more tasks will come.
func (r *Relay) Close() { r.update(func() { r.closed = true }) }

// next waits for an open parcel that has not been sent. It returns nil if there will be none.
func (r *Relay) next(ctx context.Context, sent map[*Parcel]bool) (p *Parcel) {
	wake := func() { r.update(func() {}) }
	defer context.AfterFunc(ctx, wake)()
	r.update(func() {
		for ctx.Err() == nil {
			if i := slices.IndexFunc(r.open, func(p *Parcel) bool { return !sent[p] }); i >= 0 {
				p = r.open[i]
				return
			}
			if r.closed {
				return
			}
			r.changed.Wait()
		}
	})
	return p
}

// Run works until the relay is closed and every task is dealt with, or ctx ends.
func (r *Relay) Run(ctx context.Context) {
	for r.next(ctx, nil) != nil {
		err := r.connect(ctx)
		if errors.Is(err, lane.ErrBroken) && time.Now().Before(r.Until) {
			r.Notice("lost the connection to lane %s; its runs go on, and we keep trying", r.Lane.Name)
			err = r.reconnect(ctx, err)
		}
		if err != nil && ctx.Err() == nil {
			var failed []*Parcel
			r.update(func() { failed, r.open = r.open, nil })
			for _, p := range failed {
				r.Task(p.Piped, errors.Join(err, p.Piped.Set("lane", r.Lane.Name)))
			}
		}
	}
}

func (r *Relay) reconnect(ctx context.Context, cause error) error {
	ctx, cancel := context.WithDeadline(ctx, r.Until)
	defer cancel()
	for pause := time.Second / 4; r.next(ctx, nil) != nil; pause = min(2*pause, 15*time.Second) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return cause
		}
		if err := r.connect(ctx); ctx.Err() == nil && !lane.IsUnreachable(err) {
			return err
		}
	}
	return cause
}

// connect runs the command once, on the open tasks and on those that come meanwhile.
func (r *Relay) connect(ctx context.Context) error {
	feeding, stop := context.WithCancel(ctx)
	stdin, w := io.Pipe()
	sent := map[*Parcel]bool{}
	var feeder sync.WaitGroup
	feeder.Go(func() {
		for p := r.next(feeding, sent); p != nil; p = r.next(feeding, sent) {
			sent[p] = true
			line, err := jsonx.Marshal(p.Send)
			if err == nil {
				_, err = w.Write(append(line, '\n'))
			}
			if err != nil {
				w.CloseWithError(err)
				return
			}
		}
		w.CloseWithError(feeding.Err())
	})
	err := r.call(ctx, rand.Text(), stdin, r.answer)
	stop()
	stdin.Close()
	feeder.Wait()
	if err == nil {
		// A command need not write every task that it reads, so all that were sent are dealt with.
		r.update(func() { r.open = slices.DeleteFunc(r.open, func(p *Parcel) bool { return sent[p] }) })
	}
	return err
}

func (r *Relay) answer(t *task.Task) {
	var p *Parcel
	r.update(func() {
		if i := slices.IndexFunc(r.open, func(p *Parcel) bool { return p.Task.ID == t.ID }); i >= 0 {
			p = r.open[i]
			r.open = slices.Delete(r.open, i, i+1)
		}
	})
	if p == nil {
		r.Task(t, nil)
		return
	}
	var err error
	if p.Answered != nil {
		err = p.Answered(t)
	}
	t.Carry(p.Piped)
	r.Task(t, cmp.Or(err, p.Heard(r.Home, r.Lane, t)))
}
