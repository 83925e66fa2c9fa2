package web

import (
	"math"

	"fleetkit/lib/model"
	"fleetkit/lib/view"
)

// valuePlot is the models' approval rates against their costs. The scale of cost is logarithmic, since
// prices differ by ratios.
type valuePlot struct {
	Points   []valuePoint
	Ticks    []string // at the left, the middle and the right
	Unpriced []view.Value
}

type valuePoint struct {
	view.Value
	N                 int // It marks the point, and the model in the legend.
	X, Y, Top, Bottom percent
}

// newValuePlot takes values that are sorted by cost. It is nil until there are two models to compare.
func newValuePlot(values []view.Value) *valuePlot {
	plot := &valuePlot{}
	for _, v := range values {
		if v.Try.USD == nil {
			plot.Unpriced = append(plot.Unpriced, v)
			continue
		}
		point := valuePoint{Value: v, N: len(plot.Points) + 1, Y: percent(1 - v.Rate), Top: percent(1 - v.High), Bottom: percent(1 - v.Low)}
		plot.Points = append(plot.Points, point)
	}
	if len(values) < 2 || len(plot.Points) == 0 {
		return nil
	}

	// Costs are shown in cents, so less than that is drawn as a tenth of one. A logarithm has no place for free.
	const leastUSD = 0.001
	logCost := func(p valuePoint) float64 { return math.Log(max(p.Try.Dollars(), leastUSD)) }
	left := logCost(plot.Points[0]) - math.Ln2/2
	right := logCost(plot.Points[len(plot.Points)-1]) + math.Ln2/2
	for i, point := range plot.Points {
		plot.Points[i].X = percent((logCost(point) - left) / (right - left))
	}
	for _, at := range []float64{left, (left + right) / 2, right} {
		plot.Ticks = append(plot.Ticks, view.Cost(model.Usage{USD: new(math.Exp(at))}))
	}
	return plot
}
