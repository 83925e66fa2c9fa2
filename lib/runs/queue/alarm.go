package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"fleetkit/lib/ask/health"
	"fleetkit/lib/disk"
	"fleetkit/lib/runs"
	"fleetkit/lib/task/lifecycle"
)

func (q Queue) alarmBell() runs.Bell { return runs.Bell(q.Home.State("alarm.bell")) }

// setAlarm sees to it that one process, however many runs wait, calls Advance when their time comes.
func (q Queue) setAlarm(at time.Time) error {
	if at.IsZero() {
		return nil
	}
	lock, err := disk.TryAcquire(q.Home.State("alarm.lock"))
	if lock == nil {
		q.alarmBell().Ring()
		return err
	}
	defer lock.Release()
	return q.detachSpawn([]string{"--alarm"}, os.Environ(), lock, q.Home.State("alarm.log"))
}

// Alarm is that process. It returns when no run waits for a time or for a branch.
func (q Queue) Alarm(ctx context.Context, lock *disk.Lock) error {
	rings, err := q.alarmBell().Listen()
	if err != nil {
		return err
	}

	// The lock goes while the queue's is held, so that nobody rings for an alarm that is leaving.
	leaving := false
	leaveIfIdle := func(at time.Time) error {
		switch {
		case leaving:
			return q.setAlarm(at)
		case at.IsZero():
			leaving = true
			lock.Release()
		}
		return nil
	}
	var cooling health.Table
	upstreams := upstreamWatch{}
	for {
		// Advance would bring back a home that has been deleted.
		if _, err := os.Stat(q.Home.State("runs")); err != nil {
			return err
		}
		earlier := cooling
		cooling, _ = health.Read(q.Home)

		// A cooldown goes early when another run finds that the model works again.
		var wakeErr error
		if cooling.Lacks(earlier) {
			wakeErr = q.wakeAll()
		}
		wakeErr = errors.Join(wakeErr, q.retryMended(ctx, upstreams))
		outlook, err := q.advance(leaveIfIdle)
		if leaving {
			return err
		}

		// Timers stand still while a laptop sleeps, so the clock is looked at every minute.
		pause := time.Minute
		if err := errors.Join(wakeErr, err); err != nil {
			fmt.Fprintln(os.Stderr, err)
			pause = 3 * recheck
		} else {
			pause = min(pause, time.Until(outlook.WakeAt))
		}
		select {
		case <-time.After(pause):
		case <-rings:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Wake makes every run that waits for a model look at its chain again now.
func (q Queue) Wake() error {
	if _, err := q.Advance(); err != nil { // This files the runs that an earlier release left waiting.
		return err
	}
	if err := q.wakeAll(); err != nil {
		return err
	}
	_, err := q.Advance()
	return err
}

func (q Queue) wakeAll() error {
	names, err := disk.Names(q.Home.State(alarmIndex))
	if err != nil {
		return err
	}
	for _, name := range names {
		id := parseEntry(name).id
		_, err := q.Record(id, nil, lifecycle.Wake{})
		if ignoreAbsent(err) != nil && !errors.Is(err, lifecycle.ErrRefused) {
			return err
		}
	}
	return nil
}
