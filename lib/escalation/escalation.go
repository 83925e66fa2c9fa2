// Package escalation keeps the tasks whose routing needs a person, until one approves or dismisses them.
//
// Such a task has no run, so it is kept apart from the runs, and nothing that lists or selects those
// meets it. One whose id has got a run since, here or on a lane, no longer counts.
package escalation

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/ledger"
	"fleetkit/lib/task"
)

// Escalation is a task as it was submitted, with the route that needs a person.
type Escalation struct {
	Task *task.Task `json:"task"`
	At   task.Time  `json:"at"`

	// Dir and Flags are where and how spawn was asked to start it.
	Dir   string   `json:"dir"`
	Flags []string `json:"flags"`

	home *home.Home // that has stored it
}

// Is reports whether a task has been refused a run because its route needs a person.
func Is(t *task.Task) bool {
	if t.Error == nil || t.Run != nil || t.Route == nil {
		return false
	}
	return t.Error.Code == fault.Escalate || t.Error.Code == fault.Ambiguous
}

const index = "escalated"

func path(h *home.Home, id string) string { return h.State(index, id+".json") }

// Keep stores an escalated task, in place of any earlier one of its id. It reports false for one that
// has a run.
func Keep(h *home.Home, t *task.Task, flags []string) (bool, error) {
	if task.CheckID(t.ID) != nil || remote.Taken(h, t.ID) {
		return false, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return false, err
	}
	e := Escalation{Task: t.Submitted(), At: task.Now(), Dir: dir, Flags: flags}
	e.Task.Route = t.Route
	data, err := jsonx.Marshal(e)
	if err != nil {
		return false, err
	}
	err = disk.Write(path(h, t.ID), append(data, '\n'), disk.PrivateFile)
	return err == nil, err
}

// Find returns the escalated task of an id, or nil.
func Find(h *home.Home, id string) (*Escalation, error) {
	if task.CheckID(id) != nil {
		return nil, nil
	}
	data, err := os.ReadFile(path(h, id))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case remote.Taken(h, id):
		return nil, nil
	}
	e := Escalation{home: h}
	if err := json.Unmarshal(data, &e); err != nil || e.Task == nil || e.Task.Route == nil {
		return nil, fault.Fail(fault.CorruptRecord, "%s is damaged; delete it, and spawn the task again", path(h, id))
	}
	return &e, nil
}

// All returns those that can be read, in the order of their ids, and what is wrong with the others.
func All(h *home.Home) (all []*Escalation, _ error) {
	names, err := disk.Names(h.State(index))
	for _, name := range names {
		id, ok := strings.CutSuffix(name, ".json")
		if !ok {
			continue
		}
		e, damage := Find(h, id)
		err = errors.Join(err, damage)
		if e != nil {
			all = append(all, e)
		}
	}
	return all, err
}

// Drop forgets the escalated task of an id, if there is one.
func Drop(h *home.Home, id string) error {
	if _, err := os.Lstat(path(h, id)); err != nil || task.CheckID(id) != nil {
		return nil
	}
	return disk.Remove(path(h, id))
}

// Dismiss is Drop by a person, which goes into the ledger.
func Dismiss(h *home.Home, id, reason string) error {
	if err := Drop(h, id); err != nil {
		return err
	}
	return ledger.Append(h, ledger.Entry{Kind: ledger.Rejection, Task: id, By: ledger.Person, Message: reason})
}

// Next is to an escalated task what run.next is to a run.
func (e *Escalation) Next() *task.Next {
	return &task.Next{Why: e.Task.Route.Reason, Command: e.home.Command("control approve " + e.Task.ID), Person: true}
}
