package terminal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/escalation"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

// Form is for the grammar of a command that prints tasks to embed. On a terminal, the command then
// prints a line for each in place of its JSON.
type Form struct {
	JSON  bool `help:"Print JSON even on a terminal."`
	Short bool `help:"Print one short line of JSON for each task."`
}

// AfterApply is called by the parser.
func (f Form) AfterApply(app *cli.App) error {
	line := func(t *task.Task) string { return Measure(os.Stdout).Result(t) }
	app.SetForm(cli.Form{JSON: f.JSON, Short: f.Short, Line: line})
	return nil
}

// Result says what a command has made of a task, and what a person is to do next, if anything.
// The words of an error are left to stderr.
func (screen Screen) Result(t *task.Task) string {
	s := &sheet{Screen: screen}
	short := cli.NewShort(t)
	parts := []label{bold(t.ID), plain(": "), outcome(t, short)}
	if t.ID == "" {
		parts = parts[2:]
	}
	for _, detail := range details(t, short) {
		if detail != "" {
			parts = append(parts, quiet(" · "), plain(detail))
		}
	}
	s.line(parts...)
	if t.DryRun != nil {
		s.wrap(plain("  "), quiet(strings.Join(t.DryRun.Argv, " ")), 0)
	}
	if next := short.Next; next != nil && next.Person {
		s.command(next.Command)
	}
	return s.String()
}

func outcome(t *task.Task, short cli.Short) label {
	switch {
	case t.Run != nil && t.Run.Removed:
		return quiet("removed")
	case t.Run != nil:
		return view.NewRun(t).State
	case short.Standing == cli.Escalated && t.Error == nil: // Only its dismissal emits one so.
		return quiet(string(cli.Dismissed))
	case short.Standing == cli.Escalated:
		return label{Text: string(cli.Escalated), Tone: view.Warn}
	case t.Audit != nil:
		return view.VerdictLabel(t.Audit.Verdict)
	case awaited(t) != "":
		return quiet("waits for " + string(awaited(t)))
	case t.Error != nil:
		return label{Text: "error", Tone: view.Bad}
	case t.DryRun != nil:
		return plain("would start")
	case t.Route != nil:
		return plain("routed")
	}
	return plain("valid")
}

// awaited is the escalated task for whose approval a task has been refused a run, or "".
func awaited(t *task.Task) escalation.Awaited {
	if t.Error == nil {
		return ""
	}
	id, _ := errors.AsType[escalation.Awaited](t.Error)
	return id
}

func details(t *task.Task, short cli.Short) []string {
	all := []string{
		around("on ", t.Lane, "").Text,
		around("message ", short.Message, "").Text,
		around("flagged ", strings.Join(short.Flags, ", "), "").Text,
	}
	if t.Error != nil && awaited(t) == "" && !strings.HasPrefix(string(short.Standing), string(t.Error.Code)) {
		all = append(all, string(t.Error.Code))
	}
	if short.Standing == cli.Escalated {
		return all
	}
	if t.Run == nil && t.Route == nil {
		return append(all, short.Headline)
	}
	if t.Run == nil {
		return append(all, short.Model, routeReason(t))
	}
	r := view.NewRun(t)
	switch {
	case t.IsReverted():
		all = append(all, "by "+view.Short(t.Landed.Reverted.Commit))
	case t.IsLanded():
		all = append(all, fmt.Sprintf("in %s as %s", cmp.Or(t.Landed.Pushed, t.Landed.Into), view.Short(t.Landed.Commit)))
	case t.InLine != nil:
		all = append(all, fmt.Sprintf("place %d for %s", t.InLine.Place, t.InLine.Into))
	case !t.Run.State.Ended():
		all = append(all, short.Model, r.VerdictBesideState().Text)
	}
	all = append(all, r.Cost)
	if next := short.Next; next != nil && !next.Person && t.Error == nil {
		all = append(all, next.Why)
	}
	return all
}

// routeReason is blank for a route that has come with an error, which says the same.
func routeReason(t *task.Task) string {
	if t.Route == nil || t.Error != nil {
		return ""
	}
	return t.Route.Reason
}
