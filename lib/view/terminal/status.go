package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/view"
)

const hint = `Start one: echo '{"brief": "Fix the flaky test"}' | spawn`

// Status draws a whole fleet.
func (screen Screen) Status(f *view.Fleet) string {
	s := &sheet{Screen: screen}
	s.needs(view.Batched(f.Needs), 3)
	s.gap()
	if len(f.Runs) > 0 {
		s.table(f.Runs, nil)
		s.gap()
	}
	s.summary(f)
	s.footer(f)
	return s.String()
}

// Line sums up a fleet in a few words. None of them comes from a run, so tmux finds no format in
// them to expand.
func Line(f *view.Fleet) string {
	count := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, what)
	}
	var pending int
	for _, r := range f.Runs {
		if r.Group == view.Pending {
			pending++
		}
	}
	var text string
	if len(f.Needs) > 0 {
		text = needYou(len(f.Needs))
	}
	text = view.Join(" · ", text, count(len(f.Workers()), "live"), count(pending, "queued"), count(len(f.Cooling), "cooling"))
	if text == "" {
		text = "idle"
	}
	if cost := view.Cost(f.Today); cost != "" {
		text += " · " + cost + " today"
	}
	return text
}

// needs adds each run that needs a person, with at most so many lines of its reason.
func (s *sheet) needs(needs []view.Need, lines int) {
	for _, n := range needs {
		what := label{Text: "! " + n.What.Text + " ", Tone: n.What.Tone}
		s.line(what, bold(n.ID), quiet("  "+view.Ago(n.Since)), around(" · holds up ", strings.Join(n.HoldsUp, ", "), ""))
		if n.Reason != "" {
			s.wrap(plain("  "), plain(n.Reason), lines)
		}
		s.command(n.Command)
	}
}

// command adds a command line in full. It breaks lines with a backslash, so that it can be pasted.
func (s *sheet) command(text string) {
	lead := "  $ "
	for room := s.Width - len(lead); len(text) > room && room > 10; room = s.Width {
		end := cmp.Or(strings.LastIndexByte(text[:room-1], ' ')+1, room-1)
		s.line(quiet(lead), label{Text: text[:end] + `\`, Tone: view.Busy})
		lead, text = "", text[end:]
	}
	s.line(quiet(lead), label{Text: text, Tone: view.Busy})
}

func (s *sheet) summary(f *view.Fleet) {
	headline := f.Headline()
	if headline.Tone == view.Quiet {
		headline.Tone = strong
	}
	items := []label{headline}
	for _, t := range view.Tallies(f.Runs) {
		items = append(items, plain(fmt.Sprintf("%d %s", t.N, t.Text)))
	}
	s.flow(0, items...)
	if f.IsNew() {
		s.wrap(plain(""), quiet(hint), 0)
	}
}

// footer adds the cooling models, the lanes, what is amiss, what is spent and the quota.
func (s *sheet) footer(f *view.Fleet) {
	warn := func(text string) label { return label{Text: text, Tone: view.Warn} }
	for _, c := range f.Cooling {
		s.wrap(warn("cooling "), plain(fmt.Sprintf("%s (%s): %s", c.String(), c.Class, c.Returns())), 2)
	}
	for _, lane := range f.Lanes {
		if lane.State.Tone != view.Good {
			s.wrap(label{Text: lane.State.Text + " ", Tone: lane.State.Tone}, plain(view.Join(": ", "lane "+lane.Name, lane.Reason)), 2)
		}
	}
	for _, problem := range slices.Concat([]string{f.Paused()}, f.Problems) {
		if problem != "" {
			s.wrap(label{Text: "! ", Tone: view.Bad}, plain(problem), 3)
		}
	}
	s.flow(0, around("", view.Cost(f.Today), " today"), around("", view.Cost(f.Total), " in all"),
		around("", view.Cost(f.OnLanes), " on lanes"), around("generation ", view.Short(f.Generation), ""))
	if f.Dashboard != "" {
		s.flow(0, quiet("dashboard"), label{Text: f.Dashboard, Tone: view.Busy})
	}
	s.meters(f.Meters)
}

// around puts words around a figure, unless that is unknown.
func around(before, figure, after string) label {
	if figure == "" {
		return label{}
	}
	return plain(before + figure + after)
}
