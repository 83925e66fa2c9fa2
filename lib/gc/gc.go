// Package gc deletes what a home no longer needs: old logs, caches, ledger lines, generations
// and the temporary files of killed writers.
//
// It never touches a record, a worktree or a branch, so no work can be lost by it. A generation
// goes only if no run, pointer or remaining line of the history refers to it. So the history is
// trimmed first, and every generation stays if any record cannot be read.
package gc

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"fleetkit/lib/confine"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/ledger"
	"fleetkit/lib/routing"
	"fleetkit/lib/runs"
)

// Garbage is a file or a directory that goes, or the old lines of a file.
type Garbage struct {
	Kind  string `json:"kind"`
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// Collector makes one pass over a home.
type Collector struct {
	Home   *home.Home
	Days   int // how many days are kept, besides today
	DryRun bool
	Found  func(Garbage)
	Notice func(format string, args ...any)

	cutoff time.Time
	faults []error
}

// Collect deletes what it can, and returns what went wrong with the rest.
func (c *Collector) Collect() error {
	// With a whole day's margin nothing that is in use looks old, and today's spend stays in the
	// ledger in every time zone.
	if c.Days < 1 {
		return fault.Refuse(fault.Usage, "--days must be 1 or more; control rm --landed frees space at once")
	}
	year, month, day := time.Now().Date()
	c.cutoff = time.Date(year, month, day-c.Days, 0, 0, 0, 0, time.Local)

	// Whole files go first: on a full disk, that makes room for rewriting the others.
	c.temporaries()
	c.sweep("temporary", confine.Adopters+"/*", "tmp/doctor-*")
	c.sweep("log", "alarm.log", "audits/*")
	c.sweep("cache", "catalogs/*.json", "remote/unsure/*")
	used, complete := c.runs()
	trim(c, "ledger", ledger.Path(c.Home), func(e ledger.Entry) bool { return e.At.Before(c.cutoff) && !c.listed(e.Task) })
	if complete {
		c.generations(used)
	}
	return errors.Join(c.faults...)
}

// runs collects the logs of landed runs. It returns the generations that runs refer to, and
// whether those are all of them.
func (c *Collector) runs() (used map[string]bool, complete bool) {
	store := runs.Store{Home: c.Home}
	used, complete = map[string]bool{}, true
	unreadable := func(err error) {
		c.Notice("every generation is kept, since %v", err)
		complete = false
	}
	for t, err := range store.All() {
		if err != nil {
			unreadable(err)
			continue
		}
		used[t.Run.Generation], used[t.Route.Generation] = true, true
		if t.IsLanded() && t.Run.State.Ended() && t.Landed.At.Before(c.cutoff) {
			for _, name := range []string{"*.log", "events*.jsonl", "audit", "review", "land"} {
				c.sweep("log", "runs/"+t.ID+"/"+name)
			}
			c.remove("temporary", confine.Temps(c.Home, t.ID), c.cutoff)
		}
	}
	for _, id := range remote.IDs(c.Home) {
		if p, err := remote.Find(c.Home, id); err != nil {
			unreadable(err)
		} else if p != nil {
			used[p.Task.Route.Generation] = true
		}
	}
	return used, complete
}

// listed reports whether the home still has a task's run, here or on a lane.
func (c *Collector) listed(id string) bool {
	if id == "" {
		return false
	}
	_, err := os.Stat(runs.Store{Home: c.Home}.Dir(id))
	return err == nil || remote.Listed(c.Home, id)
}

// rollbacks is how many generations the history keeps, however old they are.
const rollbacks = 10

func (c *Collector) generations(used map[string]bool) {
	history, err := routing.History(c.Home)
	if err != nil {
		c.faults = append(c.faults, err)
		return
	}
	// A generation was in use until the next one came.
	for len(history) > rollbacks && history[1].At.Before(c.cutoff) {
		history = history[1:]
	}
	if len(history) > 0 {
		oldest := history[0].At
		trimmed := trim(c, "history", routing.HistoryPath(c.Home), func(e routing.Epoch) bool { return e.At.Before(oldest) })
		if !trimmed {
			return
		}
	}
	for _, e := range history {
		used[e.Generation] = true
	}
	for _, dir := range c.glob("generations/*") {
		if !used[filepath.Base(dir)] {
			c.remove("generation", dir, c.cutoff)
		}
	}
}

// temporaries collects the files that killed writers have left. Each has the name of the file
// that it was to become, followed by digits.
func (c *Collector) temporaries() {
	temporary := regexp.MustCompile(`^(.*\.jsonl?|env|changes|dashboard)\d+$`)
	for _, path := range c.glob("*", "runs/*/*", "generations/*/*", "catalogs/*", "push/*", "remote/*") {
		if temporary.MatchString(filepath.Base(path)) {
			c.remove("temporary", path, time.Now().Add(-time.Hour))
		}
	}
}
