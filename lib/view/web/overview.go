package web

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/view"
)

// These limit what one page shows, so that the cost of drawing it does not grow with the fleet.
const (
	pageSize   = 25
	firstNeeds = 6
	maxNeeds   = 60
	maxEvents  = 30
	maxLeaves  = 150
	maxBars    = 12
)

type overview struct {
	*page
	Shares        []share
	First, Later  []view.Need
	Unlisted      int // how many needs are left out
	Timeline      *timeline
	Goals, Phases tabs
	Tree          *view.Branch
	Level         tabs
	Events        []view.Event
	List          list
}

// list is one page of the runs that match a search.
type list struct {
	Query          string
	Runs           []*view.Run
	From, To, Of   int
	Earlier, Later string // links
}

func (s *Server) overview(p *page) (string, any) {
	p.Title = p.Headline().Text
	o := overview{page: p, Shares: shares(view.Tallies(p.Runs), len(p.Runs)), List: p.list()}
	shown := p.Needs[:min(len(p.Needs), maxNeeds)]
	first := min(len(shown), firstNeeds)
	o.First = shown[:first]
	o.Later = shown[first:]
	o.Unlisted = len(p.Needs) - len(shown)
	o.Timeline = newTimeline(lastWorkedOn(p.Runs, maxBars), p.Palette)
	if goals := p.Goals(); goals != nil {
		o.Goals = p.tabs("goal", "Goals", goals)
		o.Phases = p.tabs("phase", "Phases", append([]string{""}, p.Phases(o.Goals.Chosen)...))
		o.Tree = p.Plan(o.Goals.Chosen, o.Phases.Chosen)
		o.Tree.Prune(maxLeaves)
	}
	o.Level = p.tabs("level", "Least level", []string{string(view.Info), string(view.Warning), string(view.Error)})
	o.Events = p.Activity(view.Level(o.Level.Chosen), maxEvents)
	return "overview.html", o
}

func (p *page) list() list {
	l := list{Query: p.r.URL.Query().Get("q")}
	found := p.Runs
	for word := range strings.FieldsSeq(strings.ToLower(l.Query)) {
		found = slices.DeleteFunc(slices.Clone(found), func(r *view.Run) bool {
			text := fmt.Sprintln(r.ID, r.Lane, r.Title, r.State.Text, r.Verdict.Text, r.Role, r.Model.Name)
			return !strings.Contains(strings.ToLower(text), word)
		})
	}
	n, _ := strconv.Atoi(p.r.URL.Query().Get("page"))
	pages := (len(found) + pageSize - 1) / pageSize
	n = max(1, min(n, pages))
	l.Of = len(found)
	l.From = (n-1)*pageSize + 1
	l.To = min(n*pageSize, l.Of)
	l.Runs = found[l.From-1 : l.To]
	if n > 1 {
		l.Earlier = p.link("page", n-1)
	}
	if l.To < l.Of {
		l.Later = p.link("page", n+1)
	}
	return l
}
