package terminal

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/escalation"
	"fleetkit/lib/home"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

// Card draws one run.
func (screen Screen) Card(r *view.Run) string { return screen.card(r).String() }

func (screen Screen) card(r *view.Run) *sheet {
	s := &sheet{Screen: screen}
	t := r.Task
	s.flow(0, bold(r.ID), label{Text: r.State.Text + " for " + view.Ago(r.Since), Tone: r.State.Tone}, r.VerdictBesideState())
	s.wrap(plain(""), plain(t.FullBrief()), 4)
	if r.Need != nil {
		s.gap()
		s.needs([]view.Need{*r.Need}, 0)
	}
	s.gap()
	for _, fact := range r.Facts() {
		s.field(fact.Name, fact.Label)
	}

	s.heading("Models")
	s.field("route", plain(t.Route.Reason))
	for _, c := range r.Choices() {
		s.field(c.Place, plain(view.Join("  ", c.Name, c.Note)))
	}
	if len(r.Attempts) > 0 {
		s.heading("Attempts")
	}
	for i, a := range r.Attempts {
		s.field(fmt.Sprintf("%d %s", i+1, a.Purpose), a.Answered.Label())
		s.field("", around("asked for ", a.Answered.Asked, ""))
		s.field("", quiet(view.Clock(a.Started)+" · "+a.Figures()))
		for _, skip := range a.Skipped {
			s.field("", quiet("passed over "+view.Gist(skip.String())))
		}
		s.field("", a.Outcome)
	}
	if len(t.Milestones) > 0 {
		s.heading("Milestones")
	}
	for _, step := range r.Steps() {
		s.wrap(label{Text: pad(step.State.Text), Tone: step.State.Tone}, plain(step.Title), 2)
	}
	if t.Audit != nil {
		s.audit(r)
	}
	if t.Run.Answer != "" {
		s.heading("The worker's last answer")
		s.wrap(plain(""), plain(t.Run.Answer), 12)
	}
	return s
}

// EscalatedCard draws a task that has no run, since its route needs a person.
func (screen Screen) EscalatedCard(h *home.Home, t *task.Task) string {
	s := &sheet{Screen: screen}
	s.flow(0, bold(t.ID), label{Text: "escalated", Tone: view.Warn})
	s.wrap(plain(""), plain(t.Terms()), 0)
	s.gap()
	s.field("route", plain(t.Route.Reason))
	for _, member := range t.Route.Chain {
		s.field("model", plain(member.String()))
	}
	s.field("holds up", plain(strings.Join(escalation.HeldUp(h, t.ID), ", ")))
	s.command(h.Command("control approve " + t.ID))
	s.command(h.Command("control rm " + t.ID))
	return s.String()
}

func pad(name string) string { return fmt.Sprintf("%-10s ", name) }

// field adds a named value, unless that is unknown.
func (s *sheet) field(name string, value label) {
	if value.Text != "" {
		s.wrap(quiet(pad(name)), value, 4)
	}
}

func (s *sheet) audit(r *view.Run) {
	a := r.Task.Audit
	s.heading("Audit")

	// The latest round comes last, since all that follows is about it.
	for _, round := range slices.Backward(r.Rounds()) {
		s.field(round.Name, round.Label)
	}
	s.field("reason", plain(a.Reason))
	for _, c := range a.Checks {
		outcome := view.CheckLabel(c)
		s.wrap(label{Text: pad(outcome.Text), Tone: outcome.Tone}, plain(c.Run), 2)
		if c.Exit != 0 {
			s.output(c)
		}
	}
	for _, finding := range r.Findings() {
		s.wrap(label{Text: pad(finding.Met.Text), Tone: finding.Met.Tone}, plain(finding.Statement), 3)
		s.field("", quiet(view.Gist(finding.Quote)))
	}
	for _, flag := range a.Flags {
		s.field("note", label{Text: flag.String(), Tone: view.Warn})
	}
	for _, fix := range a.Fixes {
		s.field("fix", plain(fix))
	}
}

func (s *sheet) output(c task.Check) {
	lines := strings.Split(strings.TrimSpace(c.Output), "\n")
	for _, line := range lines[max(0, len(lines)-5):] {
		s.field("", quiet(line))
	}
}
