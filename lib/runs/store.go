// Package runs stores runs. A run's record is the truth, and is written whole and durably under
// its lock. What belongs to the life cycle changes only by Record, which takes events.
//
// A process proves that it lives by holding a lock. A record that claims a supervisor or a step
// whose lock is free is read as if that process had reported its own end.
//
// A process that waits for a lock holds only locks that come earlier in this list: a run's
// supervisor, its step or its refresh, the lead of a landing queue, a repository's landings, the queue, a record. The queue takes a
// supervisor's lock too, but never waits for it.
package runs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// Store is the runs of one home.
type Store struct{ Home *home.Home }

// LiveIndex is the directory under state/ with an entry for each run that may have a supervisor.
const LiveIndex = "live"

// version is the format of a stored record.
const version = 1

type record struct {
	Version int        `json:"version"`
	Task    *task.Task `json:"task"`
}

// Dir returns a path in the directory that holds everything about a run but its worktree.
func (s Store) Dir(id string, elem ...string) string {
	return s.Home.State("runs", id, filepath.Join(elem...))
}

func (s Store) recordPath(id string) string { return s.Dir(id, "record.json") }
func (s Store) landedPath(id string) string { return s.Home.State("landed", id+".json") }

// Load returns a run's record. One whose supervisor has died reads as lost.
func (s Store) Load(id string) (*task.Task, error) {
	t, err := s.Read(id)
	if err != nil || !s.noteDeaths(t) {
		return t, err
	}

	// The process may only have ended between the reading and the look at its lock.
	if t, err = s.Read(id); err != nil {
		return nil, err
	}
	since := t.Run.Since
	s.noteDeaths(t)
	t.Run.Since = since // When it died is not known.
	return t, nil
}

// Exists reports whether there is a record of a run, even one that cannot be read.
func (s Store) Exists(id string) bool {
	_, err := os.Stat(s.recordPath(id))
	return err == nil
}

// Read returns a run's record as it was written, whether or not its processes live.
func (s Store) Read(id string) (*task.Task, error) {
	if err := task.CheckID(id); err != nil {
		return nil, err
	}
	path := s.recordPath(id)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		path = s.landedPath(id)
		data, err = os.ReadFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Refuse(fault.NoSuchRun, "there is no run %q in %s; control status lists them", id, s.Home.Dir)
	} else if err != nil {
		return nil, err
	}
	var r record
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > version:
		return nil, fault.Refuse(fault.NewerFormat, "%s was written by a later release; upgrade fleetkit", path)
	case err == nil && (r.Task == nil || r.Task.Run == nil || r.Task.Route == nil):
		err = errors.New("it holds no run")
	case err == nil && r.Task.ID != id:
		// This happens on a file system that ignores letter case.
		return nil, fault.Refuse(fault.IDTaken, "the id %q is taken by %q; choose another", id, r.Task.ID)
	}
	if err != nil {
		return nil, fault.Fail(fault.CorruptRecord, "%s is damaged (%v); repair it or move its directory away", path, err)
	}
	r.Task.SeenFrom(s.Home)
	return r.Task, nil
}

func (s Store) write(t *task.Task) error { return s.writeTo(s.recordPath(t.ID), t) }

func (s Store) writeTo(path string, t *task.Task) error {
	t.SeenFrom(s.Home)
	data, err := jsonx.Marshal(record{version, t})
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if stored, _ := os.ReadFile(path); bytes.Equal(stored, data) {
		return nil
	}
	defer s.Announce(t.ID)
	return disk.Write(path, data, disk.PrivateFile)
}
