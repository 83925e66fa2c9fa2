// Package review is what a person needs to decide on a task, and the acts by which they do.
//
// It decides nothing itself. What waits, and in which order, is the view model's. Each act is a command
// line that the person could have typed, so it meets the same guards and leaves the same record.
package review

import (
	"cmp"

	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

// Item is one task that a person may act on. It has a Need, a Run, or both.
type Item struct {
	ID   string
	Need *view.Need
	Run  *view.Run // nil for an escalated task
}

// Items lists all that waits for a person, the most urgent first.
func Items(f *view.Fleet) (items []Item) {
	runs := map[string]*view.Run{}
	for _, r := range f.Runs {
		runs[r.Key()] = r
	}
	for _, need := range f.Needs {
		items = append(items, Item{ID: need.ID, Need: &need, Run: runs[need.Key]})
	}
	return items
}

// ItemOf returns the item of a run, which may need nobody.
func ItemOf(r *view.Run) Item { return Item{ID: r.ID, Need: r.Need, Run: r} }

// Key names an item among those of all lanes.
func (item Item) Key() string {
	if item.Need != nil {
		return cmp.Or(item.Need.Key, item.ID)
	}
	return item.Run.Key()
}

// Sighting is what a person has been shown of an item. Two are equal if they ask the same about the same work.
type Sighting struct {
	Key       string
	standing  string
	why       string
	work      task.Subject
	submitted int64 // when an escalated task was stored
}

// Sighting returns what is shown of an item. Of a run that needs nobody, only which run it is counts.
func (item Item) Sighting() Sighting {
	s := Sighting{Key: item.Key()}
	if item.Need == nil {
		return s
	}
	s.standing = item.Need.What.Text
	s.why = item.Need.Reason
	if item.Run == nil {
		s.submitted = item.Need.Since.UnixNano()
	} else {
		s.work = item.Run.Task.Subject()
	}
	return s
}
