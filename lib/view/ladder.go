package view

import (
	"fmt"

	"fleetkit/lib/task"
)

// ladderFacts says how far a run has climbed, and what it has discarded on the way.
func ladderFacts(t *task.Task) (facts []Fact) {
	if t.Route != nil && t.Route.Ladder != nil {
		l := t.Route.Ladder
		facts = append(facts, Fact{"ladder", Label{Text: fmt.Sprintf("try %d of %d, on rung %d", len(l.Failed)+1, l.Tries, l.On)}})
	}
	for i, work := range t.Run.Discarded {
		facts = append(facts, Fact{"discarded", Label{Text: fmt.Sprintf("%d, by %s: %s", i+1, work.Worker, Gist(work.Reason))}})
	}
	return facts
}
