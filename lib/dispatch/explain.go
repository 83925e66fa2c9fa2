package dispatch

import (
	"cmp"
	"fmt"
	"strings"

	"fleetkit/lib/ladder"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// explainRules says that one rule was taken, if any, and why the others were not.
func (r *Router) explainRules(d *routing.Dispatch, taken int, others string) {
	r.explainEach(d, taken, func(int, routing.Rule) string { return others })
}

// explainPredicates is explainRules once the predicates have been tried.
func (r *Router) explainPredicates(d *routing.Dispatch, taken int, prose string) {
	r.explainEach(d, taken, func(n int, rule routing.Rule) string {
		switch {
		case rule.If == "":
			return prose
		case taken > 0 && n > taken:
			return "not tried: an earlier if is true"
		}
		return "not taken: its if is false"
	})
}

func (r *Router) explainEach(d *routing.Dispatch, taken int, why func(int, routing.Rule) string) {
	if r.opts.Explain == nil {
		return
	}
	for i, rule := range d.Rules {
		verdict := "taken"
		if i+1 != taken {
			verdict = why(i+1, rule)
		}
		r.explain("rule %d (%s): %s", i+1, excerpt(rule.Text()), verdict)
	}
}

func (r *Router) explainChain(members []model.Member) {
	if r.opts.Explain == nil {
		return
	}
	for i, m := range members {
		place := "primary"
		if i > 0 {
			place = fmt.Sprint("fallback ", i)
		}
		r.explain("%s: %s", place, describe(m))
	}
}

func (r *Router) explainSkips(skips []model.Skip) {
	for _, skip := range skips {
		r.explain("skipped %s", skip)
	}
}

func (r *Router) explainLadder(l *task.Ladder) {
	if r.opts.Explain == nil {
		return
	}
	r.explain("ladder: at most %d of these rungs, in this order", l.Tries)
	for _, rung := range l.Rungs {
		r.explain("%s", describeRung(rung))
	}
}

func (r *Router) explainRanking(l *task.Ladder, scope ladder.Scope, ranking []ladder.Ranked) {
	if r.opts.Explain == nil {
		return
	}
	r.explain("ladder: at most %d of these rungs, in this order as the ledger has %s now", l.Tries, scope)
	for _, ranked := range ranking {
		r.explain("%s: %s", describeRung(ranked.Rung), ranked.Why())
	}
}

func describeRung(rung task.Rung) string {
	var members []string
	for _, m := range rung.Chain {
		members = append(members, describe(m))
	}
	return fmt.Sprintf("rung %d: %s", rung.Number, strings.Join(members, "; or else "))
}

func describe(m model.Member) string {
	text := m.String()
	switch {
	case m.Model == "":
		text += ", on its own default model"
	case m.StandIn:
		text += ", the stand-in of role " + m.Role
	case m.Role != "":
		text += ", by role " + m.Role
	}
	if m.AskedEffort != "" {
		text += fmt.Sprintf(", effort %s as it lacks %s", cmp.Or(m.Effort, "unset"), m.AskedEffort)
	} else if m.Effort != "" {
		text += ", effort " + m.Effort
	}
	if m.Then != nil {
		text += fmt.Sprintf("; after %s, %s", m.Then.After, describe(*m.Then))
	}
	return text
}

// excerpt shortens a rule's text to fit on a line.
func excerpt(text string) string {
	const width = 70
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width]) + "..."
	}
	return text
}
