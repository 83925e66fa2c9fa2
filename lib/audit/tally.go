package audit

import (
	"fleetkit/lib/ask"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// tally is a journal that adds up what one audit uses. Without a run's journal behind it, it
// keeps the history itself.
type tally struct {
	ask.Journal
	own    task.History
	usage  model.Usage
	before *int // the attempts that were there already
}

func (t *tally) Update(change func(*task.History)) error {
	count := func(h *task.History) {
		if t.before == nil {
			t.before = new(len(h.Attempts))
		}
		change(h)
		t.usage = model.Usage{}
		for _, a := range h.Attempts[*t.before:] {
			if a.Purpose == task.Auditing {
				t.usage = t.usage.Plus(a.Usage)
			}
		}
	}
	if t.Journal == nil {
		count(&t.own)
		return nil
	}
	return t.Journal.Update(count)
}

func (t *tally) Log(attempt int, e model.Event) {
	if t.Journal != nil {
		t.Journal.Log(attempt, e)
	}
}
