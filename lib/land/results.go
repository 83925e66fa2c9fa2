package land

import (
	"maps"

	"fleetkit/lib/land/batch"
	"fleetkit/lib/task"
)

// found names a check on a tree.
type found struct {
	tree  string
	check batch.Check
}

// result is how a check has ended there.
type result struct {
	check   task.Check
	unready error // Its checkout could not be prepared.
	doubt   bool  // It has failed without the commands that come before it.
	old     bool  // It is from an earlier batch.
}

func (r result) failed() bool { return r.check.Exit != 0 || r.unready != nil }

// results is what a leader has found. Checks also fail for causes outside the tree, which pass or come,
// so a result counts for one batch. A pass then serves as a hint for one more.
type results map[found]result

func (rs results) age() {
	maps.DeleteFunc(rs, func(_ found, r result) bool { return r.old || r.failed() })
	for key, r := range rs {
		r.old = true
		rs[key] = r
	}
}
