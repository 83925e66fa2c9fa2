package queue

import (
	"context"
	"slices"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/runs"
)

// A command that audits or lands shares check_jobs with the stored plans by holding a ticket: a
// locked file, named by its place in line. A ticket counts against the stored plans from the
// moment it is taken, so a person at a terminal is served before the night's backlog.
const (
	ticketIndex   = "checking"
	ticketPoll    = 50 * time.Millisecond
	ticketRecheck = 5 * time.Second
)

// AwaitCheckSlot returns once this process may run the checks of one audit or landing. waiting
// is called if that is not at once. The caller must call release.
func (q Queue) AwaitCheckSlot(ctx context.Context, id string, waiting func()) (release func(), err error) {
	settings, err := q.Home.Settings()
	if err != nil || settings.CheckJobs == 0 {
		return func() {}, err
	}
	name, lock, err := q.takeTicket(id)
	if err != nil {
		return nil, err
	}
	release = func() {
		lock.Release()
		_, _ = q.Advance() // If this fails, the alarm tries again.
	}
	for first := true; ; first = false {
		served, err := q.served(name)
		if served {
			return release, nil
		}
		if err == nil && first {
			waiting()
		}
		if err == nil {
			err = sleep(ctx, ticketPoll)
		}
		if err != nil {
			release()
			return nil, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (q Queue) takeTicket(id string) (name string, lock *disk.Lock, err error) {
	err = q.locked(func() error {
		held, err := q.tickets()
		if err != nil {
			return err
		}
		var last int64
		if len(held) > 0 {
			last, _ = parseEntry(held[len(held)-1])
		}
		name = entry("", last+1, id)
		lock, err = disk.Acquire(context.Background(), q.Home.State(ticketIndex, name))
		return err
	})
	return name, lock, err
}

// tickets lists the tickets that are held, in order, and deletes the others. It needs the queue's lock.
func (q Queue) tickets() ([]string, error) {
	names, err := disk.Names(q.Home.State(ticketIndex))
	return slices.DeleteFunc(names, func(name string) bool {
		path := q.Home.State(ticketIndex, name)
		if disk.Held(path) {
			return false
		}
		_ = disk.Remove(path) // One that stays is passed over again.
		return true
	}), err
}

// served reports whether those ahead of a ticket leave a slot for it, by today's check_jobs.
func (q Queue) served(ticket string) (served bool, err error) {
	settings, err := q.Home.Settings()
	if err != nil {
		return false, err
	}
	err = q.locked(func() error {
		held, err := q.tickets()
		if err != nil {
			return err
		}
		live, err := disk.Names(q.Home.State(runs.LiveIndex))
		if err != nil {
			return err
		}
		ahead := slices.Index(held, ticket)
		for _, id := range live {
			if t, err := q.Load(id); err == nil && t.Run.SupervisesPlan() {
				ahead++
			}
		}
		served = settings.CheckJobs == 0 || ahead < settings.CheckJobs
		return nil
	})
	return served, err
}
