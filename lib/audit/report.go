package audit

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/model"
	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
)

// Report describes a task's audit in Markdown, for a pull request. What agents wrote stays
// inside fences, where it mentions and links nothing.
func Report(t *task.Task) string {
	var p page
	a := t.Audit
	p.say("## Audit of %s: %s", codeSpan(t.ID), headline(a))
	p.say("Commit %s, round %d.", codeSpan(a.Commit), a.Round)
	if a.Reason != "" {
		p.quote(a.Reason)
	}
	p.say("### Task")
	p.quote(t.FullBrief())
	if len(a.Checks) > 0 {
		p.say("### Checks")
		for _, check := range showChecks(a.Checks) {
			p.say("%s:", check.Outcome)
			p.quote(check.Transcript)
		}
	}
	hasUnjudged := a.ChecksOnly && len(t.Contract().Statements()) > 0
	if len(a.Items) > 0 || hasUnjudged {
		p.say("### Evidence")
		p.findings(t.Statements(), a)
	}
	if len(a.Flags) > 0 {
		p.say("### Flags")
		p.quote(asLines(slices.Values(a.Flags), func(f task.Flag) string { return "- " + f.String() }))
	}
	if len(a.VoidAnswers) > 0 {
		p.say("### Answers that did not count")
		p.quote(asLines(slices.Values(a.VoidAnswers), func(v task.VoidAnswer) string { return "- " + v.Auditor + ": " + v.Why }))
	}
	if len(a.Fixes) > 0 {
		p.say("### Fixes")
		p.quote(prompt.Bullets(a.Fixes))
	}
	if len(a.Earlier) > 0 {
		var lines []string
		for _, round := range a.Earlier {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("round %d, %.12s: %s: %s", round.Round, round.Commit, round.Verdict, round.Reason), ": "))
		}
		p.say("### Earlier rounds")
		p.quote(prompt.Bullets(lines))
	}
	p.say("### Models and cost\n\n%s", prompt.Bullets(modelsAndCost(t)))
	return p.String()
}

func headline(a *task.Audit) string {
	switch {
	case a.Overruled:
		return "approved by " + a.Agent.Words() + ", overruling the audit"
	case a.ChecksOnly:
		return "approved by its checks alone"
	case a.NoChange:
		return "the worker found nothing to change"
	case a.Verdict == task.NoVerdict:
		return "no verdict"
	}
	return string(a.Verdict)
}

func (p *page) findings(statements []string, a *task.Audit) {
	// Quotes are verified only when an auditor approves, and no others are shown.
	verified := a.Verdict == task.Approved && !a.Overruled
	items := map[int][]task.Item{}
	for _, item := range a.Items {
		items[item.Item] = append(items[item.Item], item)
	}
	for i, statement := range statements {
		finding, quote := "Not judged", ""
		for _, item := range items[i+1] {
			quote = item.Evidence()
			finding = "Not met"
			if item.Met {
				finding = "Met"
			}
		}
		p.say("%d. **%s:** %s", i+1, finding, codeSpan(statement))
		if verified && quote != "" {
			p.quote(quote)
		}
	}
}

func modelsAndCost(t *task.Task) (lines []string) {
	a, usage := t.Audit, t.Audit.Usage
	if t.Run != nil {
		usage = t.Run.Usage
		for _, at := range t.Run.Workers() {
			line := "Worker: " + codeSpan(at.String())
			if at.ServedModel != "" && !strings.HasSuffix(at.Model, at.ServedModel) {
				line += ", served by " + codeSpan(at.ServedModel)
			}
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		for _, discarded := range t.Run.Discarded {
			lines = append(lines, "Discarded: the work of "+codeSpan(discarded.Worker.String()))
		}
	}
	switch {
	case a.Auditor == nil:
		lines = append(lines, "Auditor: none")
	case a.Independent == nil:
		lines = append(lines, "Auditor: "+codeSpan(a.Auditor.String()))
	case *a.Independent:
		lines = append(lines, "Auditor: "+codeSpan(a.Auditor.String())+", which did none of the work")
	default:
		lines = append(lines, "Auditor: "+codeSpan(a.Auditor.String())+", which **also did the work**")
	}
	return append(lines, "Cost: "+cost(usage))
}

func cost(u model.Usage) string {
	switch {
	case u.USD == nil && u.Tokens() == 0:
		return "not reported"
	case u.USD == nil:
		return fmt.Sprintf("%d tokens", u.Tokens())
	case u.Estimated:
		return fmt.Sprintf("$%.4f at list prices, %d tokens", *u.USD, u.Tokens())
	}
	return fmt.Sprintf("$%.4f, %d tokens", *u.USD, u.Tokens())
}

// codeSpan makes text a Markdown code span.
func codeSpan(text string) string {
	oneLine := strings.Join(strings.Fields(strings.ToValidUTF8(text, "\uFFFD")), " ")
	return "`" + strings.ReplaceAll(oneLine, "`", "'") + "`"
}
