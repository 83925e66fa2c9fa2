package runs

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/ledger"
	"fleetkit/lib/task"
)

// Outlook is why the queue is not empty, when slots are not the reason.
type Outlook struct {
	Paused string    // why nothing is being started
	WakeAt time.Time // when time alone will change something
}

func (o *Outlook) wake(at time.Time) {
	if o.WakeAt.IsZero() || at.Before(o.WakeAt) {
		o.WakeAt = at
	}
}

// Advance notices lost runs and starts queued ones while there are slots. It is idempotent,
// and is called by whatever may have freed a slot or filled the queue.
func (s Store) Advance() (o Outlook, err error) {
	err = s.locked(func() error {
		if o, err = s.advance(); err != nil || o.WakeAt.IsZero() {
			return err
		}
		return s.setAlarm()
	})
	return o, err
}

func (s Store) advance() (o Outlook, err error) {
	settings, err := s.Home.Settings()
	if err != nil {
		return o, err
	}
	used, err := s.countSlots()
	if err != nil {
		return o, err
	}
	if err := s.revive(); err != nil {
		return o, err
	}
	entries, err := names(s.Home.State("queue"))
	if err != nil || len(entries) == 0 {
		return o, err
	}
	if o, err = s.pause(settings.Budget.DailyUSD); err != nil || o.Paused != "" {
		return o, err
	}
	for _, name := range entries {
		t, err := s.read(entryID(name))
		switch {
		case fault.Is(err, fault.NoSuchRun), err == nil && (!t.Run.State.Pending() || entry(t) != name):
			if err := disk.Remove(s.Home.State("queue", name)); err != nil {
				return o, err
			}
		case err != nil: // a damaged record keeps its place and holds nobody up
		case t.Run.State == task.Waiting && time.Now().Before(t.Run.WakeAt):
			o.wake(t.Run.WakeAt)
		default:
			switch standing := s.Needs(t); {
			case standing.Doomed != "":
				err = s.skip(t, standing.Doomed)
			case len(standing.Awaited) > 0:
			case used >= cmp.Or(t.Run.Jobs, settings.Jobs):
				return o, nil
			default:
				var started bool
				if started, err = s.start(t); started {
					used++
				}
			}
			if err != nil {
				return o, err
			}
		}
	}
	return o, nil
}

// countSlots counts the runs that hold a slot, and settles those whose supervisor has gone.
func (s Store) countSlots() (used int, err error) {
	ids, err := names(s.Home.State("live"))
	for _, id := range ids {
		alive := disk.Held(s.lockPath(id)) // before the reading, so that a dead one's record is final
		t, readErr := s.read(id)
		switch {
		case alive && (readErr != nil || t.Run.State.HoldsSlot()):
			used++
		case alive:
		case readErr == nil && t.Run.Finishing():
			_, startErr := s.start(t)
			err = errors.Join(err, startErr)
		default:
			err = errors.Join(err, s.bury(id, readErr == nil && t.Run.Supervised))
		}
	}
	return used, err
}

// bury takes a run that has no supervisor out of live/. If its record still claims one, it is
// abandoned, and the record is put right first.
func (s Store) bury(id string, abandoned bool) error {
	if abandoned {
		_, err := s.Update(id, func(t *task.Task) error {
			abandon(t.Run)
			return nil
		})
		if err != nil {
			return err
		}
	}
	s.announce(id) // the supervisor may have died between writing and announcing
	return disk.Remove(s.Home.State("live", id))
}

// pause holds the queue while a person wants it so, and until midnight once the day's
// attempts have cost limit dollars.
func (s Store) pause(limit float64) (Outlook, error) {
	if s.Paused() {
		return Outlook{Paused: "control queue resume lets it go on"}, nil
	}
	if limit == 0 {
		return Outlook{}, nil
	}
	year, month, day := time.Now().Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.Local)
	spent, err := ledger.SpentSince(s.Home, midnight)
	if spent < limit {
		return Outlook{}, err
	}
	why := fmt.Sprintf("$%.2f is spent today and budget.daily_usd is $%.2f; raise it and run control resume, or wait for midnight", spent, limit)
	return Outlook{Paused: why, WakeAt: midnight.AddDate(0, 0, 1)}, err
}
