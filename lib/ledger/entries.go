package ledger

import (
	"slices"

	"fleetkit/lib/task"
)

// Routed is the entry for a run that has been given its route.
func Routed(t *task.Task) Entry {
	route := t.Route
	m := route.Chain[0]
	return Entry{
		Kind: Route, Task: t.ID, Harness: m.Harness, Model: m.Model, ResolvedID: m.ResolvedID, Role: m.Role, Message: route.Reason,
		About: About{Project: t.RepoDir(), Labels: t.Labels(), Difficulty: t.Difficulty, Rule: route.Rule, RuleText: route.RuleText},
		Fresh: !slices.ContainsFunc(t.Run.Attempts, func(a task.Attempt) bool { return a.Purpose.Works() }),
	}
}

// RungBegun is the entry for a run that begins on a rung of its ladder.
func RungBegun(t *task.Task, why string) Entry {
	e := Routed(t)
	e.Rung = t.Route.Ladder.On
	e.Message = why
	return e
}

// Judged is the entry for a verdict on a run's present work, without the verdict itself.
func Judged(t *task.Task) Entry {
	e := Entry{Kind: Verdict, Task: t.ID, Commit: t.Run.Commit}
	for _, a := range t.Run.Attempts {
		if a.Purpose.Works() {
			e.Harness = a.Harness
			e.Model = a.Model
			e.Role = a.Role
		}
	}
	return e
}
