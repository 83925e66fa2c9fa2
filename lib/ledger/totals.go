package ledger

import (
	"cmp"
	"maps"
	"slices"

	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Total is what one model used in one role, and how its work fared.
type Total struct {
	Role    string      `json:"role,omitzero"`
	Harness string      `json:"harness"`
	Model   string      `json:"model,omitzero"`
	Tasks   int         `json:"tasks"`
	Tokens  int64       `json:"tokens"`
	Usage   model.Usage `json:"usage"`

	// Of the tasks on which it was the worker: how many had a first audit, and passed it.
	Audited       int      `json:"audited"`
	ApprovedFirst int      `json:"approved_first"`
	ApprovalRate  *float64 `json:"approval_rate,omitzero"`
	Reverted      int      `json:"reverted,omitzero"` // how many of their landings were undone

	tasks map[string]bool
}

// Totals adds entries up by role and model.
type Totals map[[3]string]*Total

// Add counts an entry, if it is of a kind that counts.
func (ts Totals) Add(e Entry) {
	firstAudit := e.Kind == Verdict && e.Round == 1 && e.Verdict != task.NoVerdict && !e.overruled()
	counts := e.Kind == Attempt || e.Kind == Revert || firstAudit
	if !counts || e.Harness == "" {
		return
	}
	key := [3]string{e.Role, e.Harness, e.Model}
	t := ts[key]
	if t == nil {
		t = &Total{Role: e.Role, Harness: e.Harness, Model: e.Model, tasks: map[string]bool{}}
		ts[key] = t
	}
	t.tasks[e.Task] = true
	e.Usage.Context = 0 // The size of a context is not spent, so it does not add up.
	t.Usage = t.Usage.Plus(e.Usage)
	t.Tasks = len(t.tasks)
	t.Tokens = t.Usage.Tokens()
	if e.Kind == Revert {
		t.Reverted++
	}
	if !firstAudit {
		return
	}
	t.Audited++
	if e.Verdict == task.Approved {
		t.ApprovedFirst++
	}
	t.ApprovalRate = new(float64(t.ApprovedFirst) / float64(t.Audited))
}

// Sorted lists the totals, the most expensive first.
func (ts Totals) Sorted() []*Total {
	return slices.SortedFunc(maps.Values(ts), func(a, b *Total) int {
		return cmp.Or(cmp.Compare(b.Usage.Dollars(), a.Usage.Dollars()), cmp.Compare(b.Tokens, a.Tokens),
			cmp.Compare(a.Role, b.Role), cmp.Compare(a.Harness, b.Harness), cmp.Compare(a.Model, b.Model))
	})
}
