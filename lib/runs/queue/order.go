package queue

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

// List returns the runs that wait to start, in order, and why none is being started, if so.
func (q Queue) List() (pending []*task.Task, paused string, err error) {
	settings, err := q.Home.Settings()
	if err != nil {
		return nil, "", err
	}
	for t, err := range q.All() {
		if err == nil && t.Run.State.Pending() {
			pending = append(pending, t)
		}
	}
	slices.SortStableFunc(pending, func(a, b *task.Task) int { return cmp.Compare(a.Run.Position, b.Run.Position) })
	outlook, err := q.pause(settings)
	return pending, outlook.Paused, err
}

// Promote moves a run to the head of the queue. It starts nothing, so that several can be put in order.
func (q Queue) Promote(id string) (*task.Task, error) {
	pending, _, err := q.List()
	if err != nil {
		return nil, err
	}
	head := time.Now().UnixNano()
	if len(pending) > 0 {
		head = pending[0].Run.Position
	}
	isPending := func(t *task.Task) error {
		if !t.Run.State.Pending() {
			return fault.Fail(fault.NotQueued, "is %s, not queued; control queue lists what is", t.Run.State)
		}
		return nil
	}
	return q.Record(id, isPending, lifecycle.Promote{Position: head - 1})
}

func (q Queue) pausePath() string { return q.Home.State("queue.paused") }

// Paused reports whether a person has paused the queue.
func (q Queue) Paused() bool {
	_, err := os.Stat(q.pausePath())
	return err == nil
}

// Pause stops queued runs from starting, or lets them start again. Live runs go on.
func (q Queue) Pause(paused bool) error {
	return q.locked(func() error {
		if paused {
			return disk.Touch(q.pausePath())
		}
		return cmp.Or(disk.Remove(q.pausePath()), disk.SyncDir(q.Home.State()))
	})
}

// pause holds the queue while a person wants it so, and until midnight once the day's attempts
// have cost budget.daily_usd.
func (q Queue) pause(settings *home.Settings) (Outlook, error) {
	if q.Paused() {
		return Outlook{Paused: "control queue resume lets it go on"}, nil
	}
	limit := settings.Budget.DailyUSD
	if limit == 0 {
		return Outlook{}, nil
	}
	year, month, day := time.Now().Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.Local)
	spent, err := ledger.SpentSince(q.Home, midnight)
	if err != nil || spent < limit {
		return Outlook{}, err
	}
	why := fmt.Sprintf("$%.2f is spent today and budget.daily_usd is $%.2f; raise it and run control resume, or wait for midnight", spent, limit)
	return Outlook{Paused: why, WakeAt: midnight.AddDate(0, 0, 1)}, nil
}
