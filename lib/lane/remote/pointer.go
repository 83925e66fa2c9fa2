// Package remote keeps track of the runs that a home has sent to its lanes, and lets a
// command follow them there.
//
// The lane's record is the only truth about such a run; this home keeps just a Pointer. The
// pointer is stored before the task is sent. It is dropped when the lane at the same address
// says that it has no such run, or has removed it unlanded. A lane that cannot be reached
// changes nothing here.
package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/lane"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

const version = 1

// Pointer says where a task was sent. It is stored before the task is.
type Pointer struct {
	Version  int        `json:"version"`
	Task     *task.Task `json:"task"` // as it was submitted and routed here
	Identity string     `json:"identity"`
	Address  string     `json:"address"` // of the lane, when the task was sent
	Repo     string     `json:"repo"`    // on the lane
	Mapping  *Mapping   `json:"mapping,omitzero"`
	Stored   bool       `json:"stored,omitzero"`  // the lane has been heard to have the run
	Removed  bool       `json:"removed,omitzero"` // the lane only remembers that it landed

	home *home.Home // that has stored it
}

// Mapping ties a run to the repository here that its base came from and its work returns to.
type Mapping struct {
	Repo    string `json:"repo"`
	Base    string `json:"base_commit"`
	Into    string `json:"into,omitzero"`
	Fetched string `json:"fetched,omitzero"` // where we last put its branch
}

func path(h *home.Home, id string) string { return h.State("remote", id+".json") }

// Find returns the pointer for an id, or nil if no such task was sent away. It is also nil if
// this home has a run of its own with that id.
func Find(h *home.Home, id string) (*Pointer, error) {
	if task.CheckID(id) != nil {
		return nil, nil
	}
	data, err := os.ReadFile(path(h, id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if _, err := (runs.Store{Home: h}).Load(id); !fault.Is(err, fault.NoSuchRun) {
		return nil, nil
	}
	p := Pointer{home: h}
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	switch {
	case p.Version > version:
		return nil, fault.Refuse(fault.NewerFormat, "%s was written by a later release; upgrade fleetkit", path(h, id))
	case err == nil && (p.Task == nil || p.Task.Route == nil || p.Task.Lane == ""):
		err = errors.New("it names no lane")
	case err == nil && p.Task.ID != id: // The file system ignores letter case.
		return nil, fault.Refuse(fault.IDTaken, "the id %q is taken by %q; choose another", id, p.Task.ID)
	}
	if err != nil {
		return nil, fault.Fail(fault.CorruptRecord, "%s is damaged (%v); repair it or move it away", path(h, id), err)
	}
	return &p, nil
}

// Taken reports whether an id belongs to a run, here or on a lane.
func Taken(h *home.Home, id string) bool {
	_, here := runs.Store{Home: h}.Load(id)
	_, away := os.Lstat(path(h, id))
	return !fault.Is(here, fault.NoSuchRun) || away == nil
}

// IDs lists the tasks that have pointers, but for those that have landed and been removed.
func IDs(h *home.Home) (ids []string) {
	entries, _ := os.ReadDir(h.State("remote"))
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".json")
		if ok && Listed(h, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Listed reports whether a task has a pointer to a run that has not been removed. A pointer
// that cannot be read counts, so that it is reported and not forgotten.
func Listed(h *home.Home, id string) bool {
	p, err := Find(h, id)
	if err != nil {
		return true
	}
	return p != nil && !p.Removed
}

// Save stores the pointer durably.
func (p *Pointer) Save(h *home.Home) error {
	p.Version = version
	p.home = h
	data, err := jsonx.Marshal(p)
	if err != nil {
		return err
	}
	return disk.Write(path(h, p.Task.ID), append(data, '\n'), disk.PrivateFile)
}

// Drop deletes the pointer.
func (p *Pointer) Drop(h *home.Home) error {
	return errors.Join(disk.Remove(path(h, p.Task.ID)), disk.Remove(path(h, p.Task.ID)+".lock"))
}

// Origin returns the repository that the task was spawned for: the one here, if the lane has a copy of it.
func (p *Pointer) Origin() string {
	if p.Mapping != nil {
		return p.Mapping.Repo
	}
	return p.Repo
}

// IsFrom reports whether a task is for the same repository as the one that was sent.
func (p *Pointer) IsFrom(t *task.Task) bool {
	samePathOnLane := p.Mapping == nil && !filepath.IsAbs(p.Repo) && t.Repo == p.Task.Repo
	return samePathOnLane || p.Origin() == t.RepoDir()
}

// Lane returns the lane that the pointer names.
func (p *Pointer) Lane(lanes lane.Set) (*lane.Lane, error) {
	l, err := lanes.Get(p.Task.Lane)
	if fault.Is(err, fault.UnknownLane) {
		err = fmt.Errorf("it was sent to an %w; or delete %s to forget the run", err, path(lanes.Home, p.Task.ID))
	}
	return l, err
}

// Parcel names the run to its lane. Nothing else of the piped task travels.
func (p *Pointer) Parcel(piped *task.Task) *Parcel {
	id, _ := task.New(task.Spec{ID: p.Task.ID}) // Encoding a bare id cannot fail.
	return &Parcel{Pointer: p, Piped: piped, Send: id}
}

// Address says where a lane is. It shows when a lane's name has come to mean another place.
func Address(l *lane.Lane) string { return fmt.Sprint(l.SSH, l.Via, l.Home) }

// Heard takes note of what the lane says of the run, and puts that in this home's terms.
func (p *Pointer) Heard(h *home.Home, l *lane.Lane, t *task.Task) error {
	if t.Run == nil {
		if t.Error != nil && t.Error.Code == fault.NoSuchRun && p.Address == Address(l) {
			return p.Drop(h)
		}
		return t.Set("lane", p.Task.Lane)
	}
	err := p.Restore(t)
	if m := p.Mapping; m != nil && t.Run.Removed && t.IsLanded() && m.Fetched == t.Run.Commit {
		git.At(m.Repo).Tidy(t.Run.Branch, m.Fetched)
	}
	switch {
	case t.Run.Removed && t.Landed == nil:
		return errors.Join(err, p.Drop(h))
	case t.Run.Removed != p.Removed || !p.Stored:
		p.Stored, p.Removed = true, t.Run.Removed
		return errors.Join(err, p.Save(h))
	}
	return err
}

// Restore puts back, in the lane's record, the fields that were changed when the task was sent.
func (p *Pointer) Restore(t *task.Task) (err error) {
	for _, name := range []string{"repo", "base", "lane"} {
		if value := p.Task.Field(name); value != nil {
			err = errors.Join(err, t.Set(name, value))
		} else {
			err = errors.Join(err, t.Set(name, nil))
		}
	}
	if t.Run == nil {
		return err
	}
	if p.Mapping != nil {
		t.Run.Into = p.Mapping.Into
	}

	// The lane has worded the next command for its own home.
	t.SeenFrom(p.home)
	return err
}
