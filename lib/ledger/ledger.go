// Package ledger keeps one line for each decision that a home makes.
//
// Many processes append to the one file, each a whole line under its lock. Readers take no lock:
// they stop before an unfinished line, and can go on from the offset that they reached. Only gc
// takes lines out, by replacing the file, so whoever keeps an offset must notice a replacement.
package ledger

import (
	"cmp"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Kind is the sort of decision.
type Kind string

// The kinds.
const (
	Route     Kind = "route"
	Attempt   Kind = "attempt" // written when it ends, with its usage
	Fallback  Kind = "fallback"
	Kill      Kind = "kill"
	Verdict   Kind = "verdict"
	Rejection Kind = "rejection"
	Landing   Kind = "landing"
	Revert    Kind = "revert" // Its harness, model and role are those of the worker.
)

// Entry is one line.
type Entry struct {
	Version int              `json:"version"`
	At      task.Time        `json:"at"`
	Kind    Kind             `json:"kind"`
	Task    string           `json:"task,omitzero"`
	Status  task.RouteStatus `json:"status,omitzero"` // of a route that needs a person
	Purpose task.Purpose     `json:"purpose,omitzero"`
	Harness string           `json:"harness,omitzero"`
	Account string           `json:"account,omitzero"` // of an attempt, by its name in fleet.json
	Model   string           `json:"model,omitzero"`
	Role    string           `json:"role,omitzero"`
	Usage   model.Usage      `json:"usage,omitzero"`
	Overage bool             `json:"overage,omitzero"` // of an attempt that was paid for beyond its subscription
	Verdict task.Verdict     `json:"verdict,omitzero"`
	Round   int              `json:"round,omitzero"`
	Commit  string           `json:"commit,omitzero"`
	// A verdict's harness, model and role are those of the worker. By is the auditor, or else an Overruler.
	By      string `json:"by,omitzero"`
	Message string `json:"message,omitzero"`

	ResolvedID  string         `json:"resolved_id,omitzero"`  // what Model is an alias of
	ServedModel string         `json:"served_model,omitzero"` // the model that answered in an attempt, where the harness tells
	Active      jsonx.Duration `json:"active,omitzero"`       // an attempt's time at work

	About
	Rung  int  `json:"rung,omitzero"`  // of a ladder, in the route that is written as that begins
	Fresh bool `json:"fresh,omitzero"` // of a route whose run has done no work, so that any before was another's of the same id
}

// About is what a route says of its task, so that the other lines can be grouped after the run is gone.
type About struct {
	Project    string     `json:"project,omitzero"`
	Labels     []string   `json:"labels,omitempty"`
	Difficulty model.Tier `json:"difficulty,omitzero"`
	Rule       int        `json:"rule,omitzero"`
	RuleText   string     `json:"rule_text,omitzero"`
}

// Person is the By of a verdict that a person gave.
const Person = "person"

const agentPrefix = "agent of "

// Overruler returns the By of a verdict that a command's caller gave.
func Overruler(c task.Caller) string {
	if c == task.Person {
		return Person
	}
	return agentPrefix + string(c)
}

// Failed reports whether an attempt ended without an answer.
func (e Entry) Failed() bool { return e.Message != "" }

// Served names the model that answered in an attempt, as nearly as the line tells.
func (e Entry) Served() string { return cmp.Or(e.ServedModel, e.ResolvedID, e.Model) }

func (e Entry) overruled() bool { return e.By == Person || strings.HasPrefix(e.By, agentPrefix) }

// Path returns where a home keeps its ledger.
func Path(h *home.Home) string { return h.State("ledger.jsonl") }

// Append stamps an entry and adds it durably.
func Append(h *home.Home, e Entry) error {
	e.Version = 1
	e.At = task.Now()
	line, err := jsonx.Marshal(e)
	if err != nil {
		return err
	}
	return disk.AppendLine(Path(h), line, true)
}

// Read calls fn for each entry from offset on, oldest first, and returns the offset at which
// to go on later. It passes over a line that a crash tore.
func Read(h *home.Home, offset int64, fn func(Entry) error) (int64, error) {
	return disk.ReadLines(Path(h), offset, func(line []byte) error {
		var e Entry
		if json.Unmarshal(line, &e) == nil {
			return fn(e)
		}
		return nil
	})
}

// Follower reads a home's ledger as it grows.
type Follower struct {
	Home *home.Home

	file   os.FileInfo
	offset int64
}

// Read calls fn for each entry not yet read, and reports whether the ledger has changed. When it
// has been replaced or cut, restart is called first and every entry is new again.
func (f *Follower) Read(restart func(), fn func(Entry)) (changed bool, err error) {
	info, err := os.Stat(Path(f.Home))
	if err != nil && !os.IsNotExist(err) {
		return false, err
	}
	if f.file != nil && !f.continues(info) {
		restart()
		f.offset = 0
		changed = true
	}
	f.file = info
	if info == nil || info.Size() == f.offset {
		return changed, nil
	}
	from := f.offset
	f.offset, err = Read(f.Home, from, func(e Entry) error {
		fn(e)
		return nil
	})
	return changed || f.offset > from, err
}

// continues reports whether the ledger is still the file that was read before, at no less than that length.
func (f *Follower) continues(info os.FileInfo) bool {
	return info != nil && os.SameFile(f.file, info) && info.Size() >= f.offset
}
