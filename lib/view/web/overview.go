package web

import (
	"fleetkit/lib/view"
)

// These limit what one page shows, so that the cost of drawing it does not grow with the fleet.
const (
	pageSize  = 25
	maxNeeds  = 60
	maxEvents = 30
	maxLeaves = 150
	maxBars   = 12
)

type overview struct {
	*page
	Shares        []share
	Cards         []view.Need
	Unlisted      int // how many needs are left out
	Timeline      *timeline
	Value         *valuePlot
	Goals, Phases tabs
	Tree          *view.Branch
	Level         tabs
	Events        []view.Event
	List          list
}

func (s *Server) overview(p *page) (string, any) {
	p.Title = p.Headline().Text
	o := overview{page: p, Shares: shares(view.Tallies(p.Runs), len(p.Runs)), List: p.list()}
	o.Cards = view.Batched(p.Needs)
	o.Unlisted = max(0, len(o.Cards)-maxNeeds)
	o.Cards = o.Cards[:len(o.Cards)-o.Unlisted]
	o.Timeline = newTimeline(lastWorkedOn(p.Runs, maxBars), p.Palette)
	o.Value = newValuePlot(p.Values)
	plans := p.Plans(s.source.Removed())
	if goals := plans.Goals(); goals != nil {
		o.Goals = p.tabs("goal", "Goals", goals)
		o.Phases = p.tabs("phase", "Phases", append([]string{""}, plans.Phases(o.Goals.Chosen)...))
		o.Tree = plans.Tree(o.Goals.Chosen, o.Phases.Chosen)
		o.Tree.Prune(maxLeaves)
	}
	o.Level = p.tabs("level", "Least level", []string{string(view.Info), string(view.Warning), string(view.Error)})
	o.Events = p.Activity(view.Level(o.Level.Chosen), maxEvents)
	return "overview.html", o
}
