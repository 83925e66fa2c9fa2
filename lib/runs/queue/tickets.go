package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// A command that audits or lands shares check_jobs with the stored plans by holding a ticket: a
// locked file, named by its place in line and by the mark that the command's children carry. A
// ticket counts against the stored plans from the moment it is taken, so a person at a terminal is
// served before the night's backlog. That of a killed command counts until its checks are ended.
//
// A project with a check_jobs of its own has a line of its own. A command joins the home's line only
// once it is served there, so while it waits for its project it holds up no other.
const (
	ticketIndex = "checking"
	ticketPoll  = 50 * time.Millisecond
)

// ownMark marks every process that this one starts from now on.
var ownMark = sync.OnceValue(func() string {
	mark := rand.Text()
	proc.MarkChildren(mark)
	return mark
})

// AwaitCheckSlot returns once this process may run the checks of one audit or landing. waiting
// is called if that is not at once. The caller must call release.
func (q Queue) AwaitCheckSlot(ctx context.Context, t *task.Task, waiting func()) (release func(), err error) {
	waiting = sync.OnceFunc(waiting)
	releaseProject, err := q.awaitInLine(ctx, projectLine(t), waiting)
	if err != nil {
		return nil, err
	}
	releaseHome, err := q.awaitInLine(ctx, q.homeLine(), waiting)
	if err != nil {
		releaseProject()
		return nil, err
	}
	return func() {
		releaseHome()
		releaseProject()
	}, nil
}

// ticketLine is the tickets that share one check_jobs.
type ticketLine struct {
	project string
	limit   func() (int, error) // A limit of 0 is none.
}

func projectLine(t *task.Task) ticketLine {
	return ticketLine{limitedProject(t), func() (int, error) { return t.Project().CheckJobs, nil }}
}

// homeLine goes by today's fleet.json, also for a command that waits already.
func (q Queue) homeLine() ticketLine {
	return ticketLine{wholeHome, func() (int, error) {
		settings, err := q.Home.Settings()
		if err != nil {
			return 0, err
		}
		return settings.CheckJobs, nil
	}}
}

func (q Queue) awaitInLine(ctx context.Context, l ticketLine, waiting func()) (release func(), err error) {
	if limit, err := l.limit(); err != nil || limit == 0 {
		return func() {}, err
	}
	name, lock, err := q.takeTicket(l)
	if err != nil {
		return nil, err
	}
	release = func() {
		// A ticket that could not be deleted would be taken for a dead one, so it stays held.
		if err := q.locked(func() error { return disk.Remove(q.Home.State(ticketIndex, name)) }); err == nil {
			lock.Release()
		}
		_, _ = q.Advance() // A plan that this ticket has held back has an alarm set, should this fail.
	}
	for {
		served, err := q.served(l, name)
		if served {
			return release, nil
		}
		if err == nil {
			waiting()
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

func (q Queue) takeTicket(l ticketLine) (name string, lock *disk.Lock, err error) {
	err = q.locked(func() error {
		held, err := q.tickets()
		if err != nil {
			return err
		}
		var last int64
		if len(held) > 0 {
			last = parseEntry(held[len(held)-1]).order
		}
		name = entry{last + 1, l.project, ownMark()}.in("")
		lock, err = disk.Acquire(context.Background(), q.Home.State(ticketIndex, name))
		return err
	})
	return name, lock, err
}

func (q Queue) tickets() ([]string, error) { return disk.Names(q.Home.State(ticketIndex)) }

// dropDeadTickets ends the checks that killed commands have left running, and then frees their slots.
func (q Queue) dropDeadTickets() error {
	names, err := q.tickets()
	if err != nil || len(names) == 0 {
		return err
	}

	// Tickets are taken and given back under the queue's lock, so only there does a free one prove a death.
	var dead []string
	err = q.locked(func() error {
		names, err := q.tickets()
		dead = slices.DeleteFunc(names, func(name string) bool { return disk.Held(q.Home.State(ticketIndex, name)) })
		return err
	})
	for _, name := range dead {
		if mark := parseEntry(name).id; mark != "" {
			proc.Family{Mark: mark}.Sweep()
		}
		err = errors.Join(err, disk.Remove(q.Home.State(ticketIndex, name)))
	}
	return err
}

// served reports whether those ahead of a ticket leave a slot for it.
func (q Queue) served(l ticketLine, ticket string) (served bool, err error) {
	limit, err := l.limit()
	if err != nil {
		return false, err
	}
	if err := q.dropDeadTickets(); err != nil {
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
		ahead := checkSlots{}
		ahead.addTickets(slices.DeleteFunc(held, func(name string) bool { return name >= ticket }))
		for _, id := range live {
			if t, err := q.Load(id); err == nil && t.Run.SupervisesPlan() {
				ahead.addPlan(t)
			}
		}
		served = limit == 0 || ahead[l.project] < limit
		return nil
	})
	return served, err
}
