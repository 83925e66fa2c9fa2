package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/view"
)

type usage struct {
	span
	By ledger.Grouping `help:"One line for each model, role, rule, difficulty, label, project or account (default: each role and model)." enum:",model,role,rule,difficulty,label,project,account" default:"" placeholder:"WHAT"`
}

func (*usage) Help() string {
	return `A first verdict counts for the model that did the work, and its rate has a 95% interval. ~ marks list prices, and ? a cost that is not known.

Examples:

  control usage --since 24h
  control usage --by label
  control usage --by model --jq 'select(.landed) | [.model, .usd_per_landed]'`
}

func (c *usage) Run(ctx context.Context, app *cli.App) error {
	totals := ledger.Totals{Since: c.Since.Time}
	if err := c.read(ctx, app, totals.Add); err != nil {
		return err
	}
	if c.JSON || !app.ForPerson() {
		for _, t := range totals.By(c.By) {
			app.Print(t)
		}
		return nil
	}

	heading := []string{"ROLE", "MODEL"}
	if c.By != ledger.ByRoleAndModel {
		heading = []string{strings.ToUpper(string(c.By))}
	}
	rows := [][]string{slices.Concat(heading, []string{"TASKS", "TOKENS", "COST", "LANDED", "EACH", "REWORKS", "APPROVED FIRST TIME"})}
	for _, t := range totals.By(c.By) {
		rows = append(rows, slices.Concat(c.names(t), figureCells(t)))
	}
	if len(rows) > 2 {
		name := make([]string, len(heading))
		name[len(name)-1] = "total"
		rows = append(rows, slices.Concat(name, figureCells(totals.By(ledger.Ungrouped)[0])))
	}
	showRows(app, rows, c.span)
	noticeUnpriced(app, totals.By(ledger.ByModel))
	return nil
}

// names returns the cells that say which group a total is of.
func (c *usage) names(t *ledger.Total) []string {
	name := model.Member{Harness: t.Harness, Model: t.Model}.String()
	switch {
	case c.By == ledger.ByRoleAndModel:
		return []string{t.Role, name}
	case t.Account != "":
		return []string{t.Harness + " " + t.Account}
	case t.Rule > 0:
		return []string{fmt.Sprintf("%d: %.40s", t.Rule, t.RuleText)}
	}
	return []string{cmp.Or(name, t.Role, string(t.Difficulty), t.Label, t.Project, "(none)")}
}

func figureCells(t *ledger.Total) []string {
	cost := view.Cost(t.Usage)
	if t.Unpriced > 0 {
		cost = view.Join(" + ", cost, "?")
	}
	each := view.Cost(model.Usage{USD: t.USDPerLanded, Estimated: t.Usage.Estimated})
	if t.ActivePerLanded > 0 {
		each = view.Join(", ", each, view.Span(t.ActivePerLanded.D()))
	}
	return []string{strconv.Itoa(t.Tasks), view.Figure(t.Tokens), cost, view.Figure(int64(t.Landed)), each, view.Figure(int64(t.Reworks)), approvalCell(t)}
}

func approvalCell(t *ledger.Total) (text string) {
	if t.Audited > 0 {
		rate := *t.ApprovalRate
		low, high := t.ApprovalInterval[0], t.ApprovalInterval[1]
		text = fmt.Sprintf("%.0f%% (%d of %d; %.0f-%.0f%%)", 100*rate, t.ApprovedFirst, t.Audited, 100*low, 100*high)
	}
	if t.Rejected > 0 {
		text = view.Join(", ", text, fmt.Sprint(t.Rejected, " rejected"))
	}
	if t.Reverted > 0 {
		text = view.Join(", ", text, fmt.Sprint(t.Reverted, " reverted"))
	}
	return text
}

// noticeUnpriced says what the costs leave out.
func noticeUnpriced(app *cli.App, models []*ledger.Total) {
	var left []string
	for _, t := range models {
		if t.Unpriced > 0 {
			left = append(left, fmt.Sprintf("%s of %s", view.Count(t.Unpriced, "attempt"), model.Member{Harness: t.Harness, Model: t.Model}))
		}
	}
	if len(left) > 0 {
		app.Notice("the costs leave out what is not known: %s; a model that reports tokens can be given a price under models in model-index.json", strings.Join(left, ", "))
	}
}
