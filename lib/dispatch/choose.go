package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"fleetkit/lib/fault"
	"fleetkit/lib/jq"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// choose decides which chain a task gets, and returns a route that lacks only its members.
func (r *Router) choose(ctx context.Context, g *routing.Generation, t *task.Task) (*task.Route, error) {
	d := g.Dispatch
	if src := r.sourceOf(d, t, &task.Route{}); src.own {
		why := "the task has its own " + src.name
		r.explainRules(d, 0, "not tried: "+why)
		return settled(0, why), nil
	}
	if n := cmp.Or(t.Rule, r.opts.Rule); n != 0 {
		if n < 0 || n > len(d.Rules) {
			return nil, fault.Refuse(fault.UnknownRule, "there is no rule %d: %s has %d, numbered from 1", n, routing.DispatchFile, len(d.Rules))
		}
		r.explainRules(d, n, "not tried: another rule was named")
		return settled(n, "rule "+strconv.Itoa(n)+" was named"), nil
	}
	n, err := firstTrue(d, t)
	switch {
	case err != nil:
		return nil, err
	case n > 0:
		r.explainPredicates(d, n, "not tried: a true if comes first")
		return settled(n, "rule "+strconv.Itoa(n)+" is the first whose if is true"), nil
	case len(d.Tiers[t.Difficulty]) > 0:
		r.explainPredicates(d, 0, "not tried: the task's difficulty comes first")
		route := settled(0, "the task's difficulty is "+string(t.Difficulty))
		route.Tier = t.Difficulty
		return route, nil
	case len(proseRules(d)) > 0 && !r.opts.Default:
		r.explainPredicates(d, 0, "prose, for the judge")
		return r.askJudge(ctx, g, t)
	}
	r.explainPredicates(d, 0, "not tried: --default")
	return r.byDefault(d, t, "no rule applies"), nil
}

func settled(rule int, reason string) *task.Route {
	return &task.Route{Status: task.Clear, Rule: rule, Reason: reason}
}

func (r *Router) byDefault(d *routing.Dispatch, t *task.Task, why string) *task.Route {
	if t.Difficulty != "" {
		why += " and there is no " + string(t.Difficulty) + " tier"
	}
	if r.takesHomesLadder(d, t) {
		return settled(0, why+", and the task has a check, so the ladder is used")
	}
	if d.Ladder.IsSet() {
		why += ", the task has no check for the ladder"
	}
	if len(d.Default) == 0 {
		return settled(0, why+", and with no default the first installed harness runs its own model")
	}
	return settled(0, why+", so the default is used")
}

// firstTrue returns the number of the first rule whose predicate holds for the task, or 0.
func firstTrue(d *routing.Dispatch, t *task.Task) (int, error) {
	if d.Predicates == nil {
		return 0, nil
	}
	text, err := jsonx.Marshal(t.Submitted())
	if err != nil {
		return 0, err
	}
	input, err := jq.Input(text)
	if err != nil {
		return 0, err
	}
	i, err := d.Predicates.First(input)
	if err != nil {
		return 0, fmt.Errorf("rule %d: %w", i+1, err)
	}
	return i + 1, nil
}

// proseRules returns the numbers of the rules that only a judge can match.
func proseRules(d *routing.Dispatch) []int {
	var numbers []int
	for i, rule := range d.Rules {
		if rule.If == "" {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}
