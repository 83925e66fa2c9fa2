package dispatch

import (
	"cmp"
	"fmt"

	"fleetkit/lib/git"
	"fleetkit/lib/model"
	"fleetkit/lib/project"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// source is where a route's models are written. A ladder there takes the place of the chain.
// Both are empty where there is no default.
type source struct {
	name   string
	chain  model.Chain
	ladder model.Ladder

	own       bool // They are the task's.
	isDefault bool
}

func (r *Router) sourceOf(d *routing.Dispatch, t *task.Task, route *task.Route) source {
	switch ladder := t.OwnLadder(); {
	case ladder.IsSet():
		return source{name: "ladder", ladder: ladder, own: true}
	case len(t.Use) > 0:
		return source{name: "use", chain: t.Use, own: true}
	case route.Rule > 0:
		rule := d.Rules[route.Rule-1]
		return source{name: fmt.Sprint("rule ", route.Rule), chain: rule.Use, ladder: rule.Ladder}
	case route.Tier != "":
		return source{name: "tier " + string(route.Tier), chain: d.Tiers[route.Tier]}
	case r.takesHomesLadder(d, t):
		return source{name: "ladder", ladder: d.Ladder, isDefault: true}
	}
	return source{name: "default", chain: d.Default, isDefault: true}
}

// takesHomesLadder reports whether the ladder at the top of the dispatch file is a task's default.
func (r *Router) takesHomesLadder(d *routing.Dispatch, t *task.Task) bool {
	if !d.Ladder.IsSet() {
		return false
	}
	return len(t.Contract().Checks()) > 0 || (t.Kind != task.Scout && r.projectHasChecks(t))
}

// projectHasChecks reads each project file once. One that cannot be read has none here, and is refused by spawn.
func (r *Router) projectHasChecks(t *task.Task) bool {
	type place struct{ repo, base string }
	at := place{t.RepoDir(), cmp.Or(t.Base, "HEAD")}
	if known, ok := r.checkedProjects.Load(at); ok {
		return known.(bool)
	}
	settings, err := project.Read(git.At(at.repo), at.base)
	hasChecks := err == nil && settings != nil && len(settings.Checks) > 0
	r.checkedProjects.Store(at, hasChecks)
	return hasChecks
}
