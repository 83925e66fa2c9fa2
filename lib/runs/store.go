// Package runs stores runs and decides when each may start.
//
// A run's record is the truth. Beside the records are three indexes, so that nothing has to
// read them all: queue/ has an entry for each run that waits to start, live/ for each that
// should have a supervisor, and skipped/ for each that a dependency has kept from starting.
// An entry is made before the record says so and removed after, so a crash leaves only spare
// entries, which Advance drops.
//
// Locks are taken in this order: the queue's, a supervisor's, a record's.
package runs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// Store is the runs of one home.
type Store struct{ Home *home.Home }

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
func (s Store) lockPath(id string) string   { return s.Dir(id, "supervisor.lock") }
func (s Store) landedPath(id string) string { return s.Home.State("landed", id+".json") }

// Load returns a run's record. One whose supervisor has died reads as lost.
func (s Store) Load(id string) (*task.Task, error) {
	t, err := s.read(id)
	if err != nil || !s.orphaned(t) {
		return t, err
	}
	// It may only have ended between the reading and the look at its lock.
	if t, err = s.read(id); err == nil && s.orphaned(t) {
		since := t.Run.Since
		abandon(t.Run)
		t.Run.Since = since // when it died is not known
	}
	return t, err
}

func (s Store) orphaned(t *task.Task) bool {
	return t.Run.Supervised && !disk.Held(s.lockPath(t.ID))
}

// abandon notes that a run's supervisor is gone.
func abandon(r *task.Run) {
	if r.Supervised = false; !r.State.Ended() && !r.State.Pending() {
		r.Enter(task.Lost, "its supervisor died")
		r.Activity = ""
	}
}

func (s Store) read(id string) (*task.Task, error) {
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
	case err == nil && r.Task.ID != id: // a file system that ignores letter case
		return nil, fault.Refuse(fault.IDTaken, "the id %q is taken by %q; choose another", id, r.Task.ID)
	}
	if err != nil {
		return nil, fault.Fail(fault.CorruptRecord, "%s is damaged (%v); repair it or move its directory away", path, err)
	}
	return r.Task, nil
}

func (s Store) write(t *task.Task) error {
	if t.Audit != nil {
		t.Audit.Void = t.Verdict() == ""
	}
	data, err := jsonx.Marshal(record{version, t})
	if err != nil {
		return err
	}
	defer s.announce(t.ID)
	return disk.Write(s.recordPath(t.ID), append(data, '\n'), disk.PrivateFile)
}

// Update changes a record, durably and with no other writer in between, and returns it. If
// change fails, nothing is written.
func (s Store) Update(id string, change func(*task.Task) error) (t *task.Task, err error) {
	if _, err := os.Stat(s.recordPath(id)); err != nil { // taking the lock would create the directory
		if _, err := s.read(id); err != nil {
			return nil, err
		}
		return nil, fault.Refuse(fault.Removed, "%s has landed and been removed; use spawn --again for a new run", id)
	}
	var before newsworthy
	err = disk.Locked(s.Dir(id, "record.lock"), func() error {
		if t, err = s.read(id); err != nil {
			return err
		}
		before = newsOf(t)
		if err := change(t); err != nil {
			return err
		}
		return s.write(t)
	})
	if err == nil {
		s.notify(t, newsOf(t).since(before))
	}
	return t, err
}

// names lists a directory that need not exist, in order.
func names(dir string) ([]string, error) {
	d, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer d.Close()
	all, err := d.Readdirnames(0)
	slices.Sort(all)
	return slices.DeleteFunc(all, func(name string) bool { return strings.HasPrefix(name, ".") }), err
}
