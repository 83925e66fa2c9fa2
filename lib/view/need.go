package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/escalation"
	"fleetkit/lib/task"
)

// Need is something that will not move until a person acts.
type Need struct {
	ID      string
	Key     string // of its run, if it has one
	Title   string
	What    Label
	Kind    task.NeedKind
	Since   time.Time
	Reason  string
	Command string   // that helps; its words in capitals are for the person to fill in
	HoldsUp []string // the tasks that cannot start meanwhile
	Members []Need   // of one that Batched has made of several

	// batch is the command without the id, where nothing is wrong and one command serves many runs.
	batch string
}

// needOf returns what a run needs of a person, or nil.
func needOf(t *task.Task) *Need {
	next := t.Next()
	if next == nil || !next.Person {
		return nil
	}
	need := &Need{
		ID: t.ID, Key: Join(":", t.Lane, t.ID), Title: Gist(t.Headline()),
		What: standingLabel(t.Standing()), Kind: next.Kind, Since: t.Run.Since, Reason: next.Why, Command: next.Command,
	}

	// An idle run stays idle whatever its audit finds.
	if t.Run.State == task.Idle {
		need.What = standingLabel(t.Judged())
	}
	if t.Verdict() != "" && t.Audit.At.After(need.Since) {
		need.Since = t.Audit.At
	}
	if command, endsInID := strings.CutSuffix(next.Command, " "+t.ID); endsInID && need.Routine() {
		need.batch = command
	}
	return need
}

// escalatedNeed returns what a task whose route needs a person asks for.
func escalatedNeed(e *escalation.Escalation) Need {
	next := e.Next()
	need := Need{
		ID: e.Task.ID, Title: Gist(e.Task.Headline()), What: routeLabel(e.Task.Route.Status), Since: e.At,
		Kind: next.Kind, Reason: next.Why, Command: next.Command,
	}
	for _, dependent := range e.Dependents {
		need.HoldsUp = append(need.HoldsUp, dependent.Task.ID)
	}
	return need
}

func routeLabel(status task.RouteStatus) Label {
	if status == task.Ambiguous {
		return Label{"ambiguous", Warn}
	}
	return Label{"escalated", Warn}
}

// Routine reports whether nothing is wrong or asked: the run only waits for an audit or a landing to be started.
func (n Need) Routine() bool { return n.Kind == task.NeedAudit || n.Kind == task.NeedLanding }

// urgency is lowest for a question, which holds work up. What has gone wrong is next, and then what is to be decided.
func (n Need) urgency() int {
	switch {
	case n.What.Text == string(task.Blocked):
		return 0
	case n.What.Tone == Bad:
		return 1
	case !n.Routine():
		return 2
	}
	return 3
}

// compare puts the most urgent first, and of those the newest.
func (n Need) compare(other Need) int {
	return cmp.Or(cmp.Compare(n.urgency(), other.urgency()), other.Since.Compare(n.Since), cmp.Compare(n.ID, other.ID))
}

// maxBatch is how many runs one command names, so that it can still be read before it is run.
const maxBatch = 20

// Batched makes one need of the routine ones that the same command serves, so that they cannot crowd
// out what has gone wrong.
func Batched(needs []Need) (batched []Need) {
	members := map[string][]Need{}
	for _, n := range needs {
		members[n.batch] = append(members[n.batch], n)
	}
	for _, n := range needs {
		switch alike := members[n.batch]; {
		case n.batch == "" || len(alike) == 1:
			batched = append(batched, n)
		case alike[0].Key == n.Key:
			batched = append(batched, batchOf(alike))
		}
	}
	return batched
}

func batchOf(needs []Need) Need {
	newest := needs[0]
	batch := Need{
		ID: Count(len(needs), "run"), What: newest.What, Kind: newest.Kind, Since: newest.Since,
		Reason: "nobody has started their audits", Command: newest.batch,
	}
	if newest.Kind == task.NeedLanding {
		batch.Reason = "nobody has started their landings"
	}
	if len(needs) > maxBatch {
		batch.Reason += "; the command takes the " + Count(maxBatch, "oldest run")
	}

	// Work is audited and landed in the order in which it was finished.
	for _, n := range slices.Backward(needs[max(0, len(needs)-maxBatch):]) {
		batch.Members = append(batch.Members, n)
		batch.Command += " " + n.ID
		batch.HoldsUp = append(batch.HoldsUp, n.HoldsUp...)
	}
	slices.Sort(batch.HoldsUp)
	batch.HoldsUp = slices.Compact(batch.HoldsUp)
	return batch
}
