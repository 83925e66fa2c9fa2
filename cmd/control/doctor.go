package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"fleetkit/lib/cli"
	"fleetkit/lib/doctor"
	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/view"
)

const defaultTrialTimeout = 2 * time.Minute

type checkup struct {
	Live    bool          `help:"Also send a small task through each model of the chains. This spends tokens."`
	Use     []string      `help:"With --live, try only this model; repeat it for more." placeholder:"PROFILE" sep:"none"`
	Timeout time.Duration `help:"With --live, how long each model may take (default: 2m)." placeholder:"DURATION"`
	JSON    bool          `help:"Print JSON even on a terminal."`
}

func (*checkup) Help() string {
	return `It looks at git, tmux, ssh, the PATH, the home, its config, each harness and each lane, and exits 1 if it finds a problem.
Only --live sends a prompt: it has each model write a file, run a command and resume, and says what worked, who answered and what it cost.

Examples:

  control doctor
  control doctor --jq 'select(.status != "ok") | .message'
  control doctor --live`
}

func (c *checkup) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	switch {
	case !c.Live && (len(c.Use) > 0 || c.Timeout != 0):
		return fault.Refuse(fault.Usage, "--use and --timeout are for trying models; add --live, which spends tokens")
	case c.Timeout < 0:
		return fault.Refuse(fault.Usage, "--timeout is negative; give a time such as 5m")
	case c.Live:
		return c.runLive(ctx, app)
	}
	c.examine(ctx, app)
	return nil
}

func (c *checkup) examine(ctx context.Context, app *cli.App) {
	findings := doctor.Examine(ctx, app.Lanes())
	if ctx.Err() == nil {
		c.show(app, findings)
	}
}

// runLive says what it will spend before anything else. The ordinary checks then leave a moment for Ctrl-C.
func (c *checkup) runLive(ctx context.Context, app *cli.App) error {
	only, err := routing.ParseChain(c.Use)
	if err != nil {
		return err
	}
	live, err := doctor.PlanLive(ctx, app.Home, only)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		c.examine(ctx, app)
		c.show(app, []doctor.Finding{{Check: "live", Status: doctor.Problem, Message: "no model was tried: " + err.Error()}})
		return nil
	}
	live.Timeout = cmp.Or(c.Timeout, defaultTrialTimeout)
	if names := live.Names(); len(names) > 0 {
		app.Notice("this will spend tokens: a small task, stopped at %s tokens, goes to each of %s", view.Figure(doctor.MaxTokens), strings.Join(names, ", "))
	}
	c.examine(ctx, app)

	findings := live.Run(ctx)
	c.show(app, findings)
	if total := spending(findings); total != "" && ctx.Err() == nil {
		app.Notice("%s", total)
	}
	return nil
}

func (c *checkup) show(app *cli.App, findings []doctor.Finding) {
	var rows [][]string
	for _, f := range findings {
		if f.Status == doctor.Problem {
			app.Exit(fault.ExitFailed)
		}
		if c.JSON || !app.ForPerson() {
			app.Print(f)
		} else {
			rows = append(rows, []string{string(f.Status), f.Check, f.Message})
		}
	}
	app.Table(rows)
}

// spending words what the trials have cost together, if anything.
func spending(findings []doctor.Finding) string {
	var total model.Usage
	var unpriced int
	for _, f := range findings {
		if f.Trial == nil {
			continue
		}
		total = total.Plus(f.Trial.Usage)
		if f.Trial.Unpriced() {
			unpriced++
		}
	}
	var known, unknown string
	if total.Tokens() > 0 {
		known = "spent " + view.Join(" and ", view.Figure(total.Tokens())+" tokens", view.Cost(total))
	}
	if unpriced > 0 {
		unknown = fmt.Sprintf("the cost of %s is unknown", view.Count(unpriced, "model"))
	}
	return view.Join("; ", known, unknown)
}
