package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

// percent is a place in a chart. Charts are SVG because the page's policy allows no inline style.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.1f%%", 100*float64(p)) }

// share is one state's part of the bar of all runs.
type share struct {
	view.Tally
	X, Width percent
}

func shares(tallies []view.Tally, total int) []share {
	var all []share
	var x percent
	for _, t := range tallies {
		width := percent(t.N) / percent(total)
		all = append(all, share{t, x, width})
		x += width
	}
	return all
}

// palette numbers the models in the order of their first use, so that a new model does not change
// the colours of the others.
type palette map[string]int

const colours = 8

func newPalette(runs []*view.Run) palette {
	first := map[string]time.Time{}
	var names []string
	for _, r := range runs {
		for _, a := range r.Attempts {
			at, seen := first[a.Answered.Name]
			if !seen {
				names = append(names, a.Answered.Name)
			}
			if !seen || a.Started.Before(at) {
				first[a.Answered.Name] = a.Started
			}
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(first[a].Compare(first[b]), cmp.Compare(a, b)) })
	p := palette{}
	for i, name := range names {
		p[name] = i % colours
	}
	return p
}

// Of returns the class that gives a model its colour.
func (p palette) Of(model string) string { return fmt.Sprint("m", p[model]) }

type timeline struct {
	Rows   []timelineRow
	Ticks  []string
	Models []swatch
}

type timelineRow struct {
	*view.Run
	Bars []bar
}

type swatch struct{ Name, Class string }

type bar struct {
	view.Attempt
	Class         string
	X, Width, End percent
}

// lastWorkedOn returns the n runs on which a model last worked, in the order in which they began.
func lastWorkedOn(runs []*view.Run, n int) []*view.Run {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *view.Run) bool { return len(r.Attempts) == 0 })
	now := time.Now()
	last := func(r *view.Run) time.Time { return cmp.Or(r.Attempts[len(r.Attempts)-1].Until, now) }
	slices.SortStableFunc(runs, func(a, b *view.Run) int { return last(b).Compare(last(a)) })
	runs = runs[:min(n, len(runs))]
	slices.SortStableFunc(runs, func(a, b *view.Run) int { return a.Attempts[0].Started.Compare(b.Attempts[0].Started) })
	return runs
}

// newTimeline lays out the attempts of runs that all have some. It is nil without runs.
func newTimeline(runs []*view.Run, colour palette) *timeline {
	if len(runs) == 0 {
		return nil
	}
	now, from := time.Now(), runs[0].Attempts[0].Started
	span := time.Second
	for _, r := range runs {
		for _, a := range r.Attempts {
			span = max(span, cmp.Or(a.Until, now).Sub(from))
		}
	}
	const minWidth = 0.006 // A narrower bar could not be seen.
	at := func(t time.Time) percent { return (1 - minWidth) * percent(t.Sub(from)) / percent(span) }
	line := &timeline{}
	for i := range time.Duration(5) {
		if tick := from.Add(span * i / 4); span < 5*time.Minute {
			line.Ticks = append(line.Ticks, tick.Local().Format(time.TimeOnly))
		} else {
			line.Ticks = append(line.Ticks, view.Clock(tick))
		}
	}
	for _, r := range runs {
		row := timelineRow{Run: r}
		for _, a := range r.Attempts {
			model := swatch{a.Answered.Name, colour.Of(a.Answered.Name)}
			if !slices.Contains(line.Models, model) {
				line.Models = append(line.Models, model)
			}
			x := at(a.Started)
			width := max(minWidth, at(cmp.Or(a.Until, now))-x)
			row.Bars = append(row.Bars, bar{a, model.Class, x, width, x + width})
		}
		line.Rows = append(line.Rows, row)
	}
	return line
}

// plot is a loop's measurements, with a stepped line through the best value so far.
type plot struct {
	Points    []point
	Stair     []segment
	Low, High string
	Last      int
}

type point struct {
	N     int
	Value string
	Kept  bool
	X, Y  percent
}

type segment struct{ X1, Y1, X2, Y2 percent }

// newPlot is nil when nothing has been measured.
func newPlot(state *task.LoopState) *plot {
	if state == nil {
		return nil
	}
	measured := append([]task.Iteration{{Value: state.Start, Kept: true}}, state.History...)
	measured = slices.DeleteFunc(measured, func(it task.Iteration) bool { return it.Value == nil })
	if len(measured) == 0 {
		return nil
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, it := range measured {
		low, high = min(low, *it.Value), max(high, *it.Value)
	}
	along := func(v, from, to float64) percent {
		if from == to {
			return 0.5
		}
		return percent((v - from) / (to - from))
	}
	p := &plot{Low: view.Number(low), High: view.Number(high), Last: measured[len(measured)-1].N}
	var best *point
	for _, it := range measured {
		next := point{
			N: it.N, Value: view.Number(*it.Value), Kept: it.Kept,
			X: along(float64(it.N), float64(measured[0].N), float64(p.Last)),
			Y: along(*it.Value, high, low),
		}
		p.Points = append(p.Points, next)
		if best != nil {
			p.Stair = append(p.Stair, segment{best.X, best.Y, next.X, best.Y})
			best.X = next.X
		}
		if next.Kept {
			if best != nil {
				p.Stair = append(p.Stair, segment{next.X, best.Y, next.X, next.Y})
			}
			best = &next
		}
	}
	return p
}
