// Package line keeps the landing queues on disk, one for each repository and branch.
//
// Whoever wants work landed writes an entry. A command owns its entries, and they count while it lives;
// control resume hands those of a killed one to stored plans. The entries of stored plans have no process,
// and count while the run's record says that the plan is under way.
//
// Any owner may take the lead, which is a lock, and then serves all the entries: it deletes those
// that have landed, and writes an answer into those that cannot, for their owners to act on.
package line

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// Line is the queue of one branch.
type Line struct {
	store runs.Store
	dir   string
}

const root = "landings"

// roots remembers the repository of each checkout, since a linked worktree takes a process to tell.
var roots sync.Map

func rootOf(checkout string) string {
	if known, ok := roots.Load(checkout); ok {
		return known.(string)
	}
	found, err := git.At(checkout).Root()
	if err != nil {
		return checkout // The landing reports a repository that cannot be read.
	}
	roots.Store(checkout, found)
	return found
}

// Of returns the queue of a repository's branch. It is the same from each of its checkouts.
func Of(store runs.Store, repo, branch string) Line {
	sum := sha256.Sum256([]byte(rootOf(repo) + "\x00" + branch))
	return Line{store, store.Home.State(root, hex.EncodeToString(sum[:8]))}
}

// All returns every queue that a home has had.
func All(store runs.Store) ([]Line, error) {
	names, err := disk.Names(store.Home.State(root))
	var all []Line
	for _, name := range names {
		all = append(all, Line{store, store.Home.State(root, name)})
	}
	return all, err
}

// Path returns a path in the queue's directory.
func (l Line) Path(elem ...string) string { return filepath.Join(l.dir, filepath.Join(elem...)) }

// Plan is the owner of the entries of stored plans.
const Plan = "plan"

// Entry asks for one commit to be landed, or for its landing to be undone.
type Entry struct {
	ID     string    `json:"id"`
	Owner  string    `json:"owner"`
	Joined task.Time `json:"joined"`
	Repo   string    `json:"repo"`
	Branch string    `json:"branch"`

	Work      string       `json:"work"`
	Revert    bool         `json:"revert,omitzero"`
	Terms     task.Landing `json:"terms,omitzero"`
	Whole     bool         `json:"whole,omitzero"`      // All the history of the work is to be merged, and not only its own changes.
	Without   bool         `json:"without,omitzero"`    // It lands without a dependency that was rejected or reverted.
	Needs     []string     `json:"needs,omitempty"`     // These tasks have to land first.
	MayRework bool         `json:"may_rework,omitzero"` // A conflict would go back to the worker.
	Rework    int          `json:"rework,omitzero"`     // as the command's options had it
	Finish    task.Finish  `json:"finish,omitzero"`     // the stored plan that asks, if one does
	OnLane    *task.Task   `json:"on_lane,omitzero"`    // the record, if a lane keeps it

	Behind string   `json:"behind,omitzero"`  // It waits until that task has left the queue.
	Claims []string `json:"claims,omitempty"` // It has had a conflict in these files, so no other change to them lands before it.
	Away   bool     `json:"away,omitzero"`    // Its worker is settling that conflict.
	Answer *Answer  `json:"answer,omitzero"`
}

// Answer says why an entry's work has not landed.
type Answer struct {
	Error     *fault.Error `json:"error"`
	Tip       string       `json:"tip,omitzero"` // what the work was tried on
	Conflicts []string     `json:"conflicts,omitempty"`
	LostRace  bool         `json:"lost_race,omitzero"` // The conflicts are with the branch, and no markers that the worker left.
	Checks    []task.Check `json:"checks,omitempty"`
}

func (l Line) entryPath(id, owner string) string { return l.Path("entries", id+"."+owner+".json") }

// Find returns an entry, or nil if there is none.
func (l Line) Find(id, owner string) *Entry { return read(l.entryPath(id, owner)) }

// read takes a damaged entry for none, since its owner then writes it again.
func read(path string) *Entry {
	var e Entry
	if found, _ := load(path, &e); !found {
		return nil
	}
	return &e
}

// Entries lists the queue in the order in which it is served: those that have lost a race, and then the oldest.
func (l Line) Entries() ([]*Entry, error) {
	names, err := disk.Names(l.Path("entries"))
	var entries []*Entry
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		if e := read(l.Path("entries", name)); e != nil {
			entries = append(entries, e)
		}
	}
	rank := func(e *Entry) int { return -min(len(e.Claims), 1) }
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Or(rank(a)-rank(b), a.Joined.Compare(b.Joined)) })
	return entries, err
}

// Has reports whether a task, or with no id any task, has an entry of an owner, or with no owner of any.
// It reads no entry.
func (l Line) Has(id, owner string) bool {
	names, _ := disk.Names(l.Path("entries"))
	return slices.ContainsFunc(names, func(name string) bool {
		name, isEntry := strings.CutSuffix(name, ".json")
		dot := strings.LastIndexByte(name, '.')
		return isEntry && dot > 0 && (id == "" || id == name[:dot]) && (owner == "" || owner == name[dot+1:])
	})
}

// Put stores an entry.
func (l Line) Put(e *Entry) error {
	return disk.Locked(l.Path("entries.lock"), func() error { return save(l.entryPath(e.ID, e.Owner), e) })
}

// Edit changes an entry, unless its owner has withdrawn it or now asks for another commit.
func (l Line) Edit(e *Entry, change func(*Entry)) error {
	change(e)
	return l.ifCurrent(e, func(path string, stored *Entry) error {
		change(stored)
		return save(path, stored)
	})
}

// Drop deletes an entry, on the same terms.
func (l Line) Drop(e *Entry) error {
	return l.ifCurrent(e, func(path string, _ *Entry) error { return disk.Remove(path) })
}

func (l Line) ifCurrent(e *Entry, act func(path string, stored *Entry) error) error {
	return disk.Locked(l.Path("entries.lock"), func() error {
		path := l.entryPath(e.ID, e.Owner)
		if stored := read(path); stored != nil && stored.Work == e.Work {
			return act(path, stored)
		}
		return nil
	})
}

// OwnerLock is the lock by which a command shows that it lives.
func OwnerLock(store runs.Store, owner string) string { return store.Home.State("landers", owner) }

// Wanted reports whether an entry's owner still asks for what it says.
func (l Line) Wanted(e *Entry) bool {
	if e.Owner != Plan {
		return disk.Held(OwnerLock(l.store, e.Owner))
	}
	t, err := l.store.Load(e.ID)
	return err == nil && e.WantedBy(t)
}

// WantedBy is Wanted for the entry of a stored plan, given the run.
func (e *Entry) WantedBy(t *task.Task) bool {
	r := t.Run
	switch {
	case r.Finish == nil || r.Settled() || t.IsLanded():
		return false
	case e.Away:
		return true
	}
	return r.Finishing() && r.Finish.SameSteps(e.Finish) && r.Commit == e.Work && t.Verdict() == task.Approved && !t.Held()
}

// Lead takes the lead of the queue, or returns nil if somebody has it.
func (l Line) Lead() (*disk.Lock, error) { return disk.TryAcquire(l.Path("lead.lock")) }

// Led reports whether somebody has the lead.
func (l Line) Led() bool { return disk.Held(l.Path("lead.lock")) }

// Load reads a file of the queue's, and reports whether it is there.
func (l Line) Load(name string, v any) (bool, error) { return load(l.Path(name), v) }

// Save durably writes a file of the queue's.
func (l Line) Save(name string, v any) error { return save(l.Path(name), v) }

func load(path string, v any) (bool, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return false, fault.Fail(fault.CorruptRecord, "%s is damaged (%v); move it away", path, err)
	}
	return true, nil
}

func save(path string, v any) error {
	text, err := jsonx.Marshal(v)
	if err != nil {
		return err
	}
	return disk.Write(path, append(text, '\n'), disk.PrivateFile)
}
