package runs

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// Queue returns the runs that wait to start, in order, and why none is being started, if so.
func (s Store) Queue() (queue []*task.Task, paused string, err error) {
	settings, err := s.Home.Settings()
	if err != nil {
		return nil, "", err
	}
	entries, err := names(s.Home.State("queue"))
	for _, name := range entries {
		if t, err := s.read(entryID(name)); err == nil && t.Run.State.Pending() && entry(t) == name {
			queue = append(queue, t)
		}
	}
	o, pauseErr := s.pause(settings.Budget.DailyUSD)
	return queue, o.Paused, cmp.Or(err, pauseErr)
}

// Promote moves a run to the head of the queue.
func (s Store) Promote(id string) (*task.Task, error) {
	return s.Change(id, func(t *task.Task) error {
		if !t.Run.State.Pending() {
			return fault.Fail(fault.NotQueued, "is %s, not queued; control queue lists what is", t.Run.State)
		}
		entries, err := names(s.Home.State("queue"))
		if err != nil || len(entries) == 0 {
			return err
		}
		first, _, _ := strings.Cut(entries[0], ".")
		if t.Run.Position, err = strconv.ParseInt(first, 10, 64); err != nil {
			return fmt.Errorf("%s is no entry of the queue; remove it", s.Home.State("queue", entries[0]))
		}
		t.Run.Position--
		return nil
	})
}

func (s Store) pausePath() string { return s.Home.State("queue.paused") }

// Paused reports whether a person has paused the queue.
func (s Store) Paused() bool {
	_, err := os.Stat(s.pausePath())
	return err == nil
}

// Pause stops queued runs from starting, or lets them start again. Live runs go on.
func (s Store) Pause(paused bool) error {
	return s.locked(func() error {
		if paused {
			return disk.Write(s.pausePath(), nil, disk.PrivateFile)
		}
		return cmp.Or(disk.Remove(s.pausePath()), disk.SyncDir(s.Home.State()))
	})
}
